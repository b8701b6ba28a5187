"""Takes a folder and a key into use, if they are fit for it."""

from contextlib import suppress

from byheart import settings
from byheart.errors import InvalidInput
from byheart.features.sync import config as configs
from byheart.features.sync import folder
from byheart.features.sync.config import Config
from byheart.features.sync.envelope import Envelope, OtherKey, Unreadable
from byheart.features.sync.folder import Folder
from byheart.memory.call import Call
from byheart.model.arguments import Sync
from byheart.store import sync_state


def switch_on(call: Call, args: Sync) -> None:
    """A folder or a key that is not given stays as it is."""
    core, before = call.core, None
    with suppress(InvalidInput):  # a damaged file is replaced
        before = configs.load(core.settings)
    if args.folder == "":
        raise InvalidInput("The folder's name is empty.", "Name one that your machines share.")
    root = settings.expand(args.folder or configs.require(core.settings).folder)
    key = args.key
    if key is None:
        key = before.key if before else configs.new_key()
    config = Config(folder=str(root), key=configs.check_key(key))
    config.machine = before.machine if before else ""
    if core.settings.home.resolve().is_relative_to(root.resolve()):
        raise InvalidInput(
            f"{root} holds byheart's own folder, with the database and the key.",
            "Name a folder that is shared with your other machines, and keep BYHEART_HOME out.",
        )
    try:
        root.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidInput(
            f"{root} cannot be the sync folder ({error.strerror}).", "Name a writable folder."
        ) from error
    _require_same_key(call, config, given=bool(args.key))
    configs.save(core.settings, config)


def _require_same_key(call: Call, config: Config, *, given: bool) -> None:
    """A machine with a key of its own would fill the folder with files that no other can read."""
    with call.read() as tx:
        state = sync_state.load(tx)
    shared, envelope, foreign = Folder(config.folder), Envelope(config), None
    for path in shared.listing():
        try:
            envelope.open(shared.read(path))
            return
        except OtherKey:
            foreign = foreign if state and folder.owner(path) == state.machine else path
        except (Unreadable, OSError):
            continue
    if foreign:
        cause = "That is the wrong key" if given else "This folder is in use, so it needs its key"
        raise InvalidInput(
            f"{cause}: {shared.root / foreign} was written with another. Nothing was changed.",
            "`byheart sync --show-key` prints it on a machine that syncs there. Give it with "
            "`--key -`.",
        )
