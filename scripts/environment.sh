# Sourced by the other scripts, which set $root. Provides $uv, $bin and `sync_environment`.

programs() { if [ -d "$1/Scripts" ]; then echo "$1/Scripts"; else echo "$1/bin"; fi; }

find_python() {
    for name in python3 python; do
        if "$name" -c '' 2>/dev/null; then echo "$name"; return; fi
    done
    echo "byheart needs Python 3.11 or later on PATH: https://www.python.org/downloads/" >&2
    return 1
}

uv=$(command -v uv || true)
if [ -z "$uv" ]; then
    if ! "$(programs "$root/.tools")/uv" --version >/dev/null 2>&1; then
        echo "Installing uv into .tools" >&2
        python=$(find_python)
        "$python" -m venv "$root/.tools" >&2
        "$(programs "$root/.tools")/python" -m pip install --quiet uv >&2
    fi
    uv="$(programs "$root/.tools")/uv"
fi

# The search models run only on these versions. uv finds one, or downloads it.
choose_python() {
    wanted='>=3.11,<3.15'
    [ "$(uname)" != Darwin ] || wanted='>=3.11,<3.14'
    "$uv" venv --quiet --no-project --python "${UV_PYTHON:-$wanted}" "$root/.venv" >&2 </dev/null ||
        echo "Going on with another Python, on which search may go by keywords alone." >&2
}

# Everything goes to stderr, because stdout may be an MCP connection.
sync_environment() {
    [ -d "$root/.venv" ] || choose_python
    UV_PROJECT_ENVIRONMENT="$root/.venv" "$uv" sync --quiet --project "$root" "$@" >&2 </dev/null
    cp "$root/uv.lock" "$root/.venv/synced.lock"
    bin=$(programs "$root/.venv")
}
