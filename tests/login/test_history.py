"""After a login, episodes still come, and none goes to the team server."""

import pytest

from tests.login.conftest import run
from tests.test_hooks import prompt
from tests.test_learn_commits import BUDGET, QUESTION, change

pytestmark = pytest.mark.sqlite_only


def test_episodes_stay_on_this_machine(mine, shop, relay):
    change(shop, BUDGET)
    run("learn")
    [episode] = mine.recall(QUESTION).history
    assert "eighth" in prompt("retrier attempts upstream")
    assert mine.show(episode.id).text == BUDGET and mine.status().history.commits == 1
    assert mine.forget([episode.id]).forgotten == [episode.id]
    assert relay.requests and "eighth" not in str(relay.requests)
    assert episode.id not in str(relay.requests)
