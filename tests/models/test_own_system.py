import pytest

from socgym.models.local.chat import Chat
from socgym.models.local.files import find_model
from socgym.models.own_system import PROBES, own_system
from socgym.sims.text.rewording import reworded
from socgym.sims.wording.axes import Wording
from socgym.sims.wording.prompt import Prompt
from tests.mock_server import MockServer
from tests.models.test_providers import play
from tests.support import REAL_MODEL, prompt_for

OWN = "You are a helpful AI assistant named SmolLM"


def rendered(name, messages):
    chat = Chat(find_model(name, None))
    return chat.tokenizer.decode(chat.encode(messages)[0])


@pytest.mark.parametrize("placement", ["user", "system_rules", "system_both"])
def test_a_wording_that_uses_the_system_keeps_the_templates_own_text(placement):
    assert rendered(REAL_MODEL, prompt_for(placement=placement).messages).count(OWN) == 1


def test_a_programs_prompt_gains_or_loses_none_of_it_by_a_move():
    alone = [{"role": "user", "content": "You farm.\n\nWhat now?"}]
    with_system = [{"role": "system", "content": "You farm."}, {"role": "user", "content": "What now?"}]
    for messages, roles, count in ((alone, "in_system", 1), (with_system, "in_user", 0)):
        moved = reworded(messages, Wording(roles=roles), {}, None, moved=False)
        assert [one["role"] for one in moved] != [one["role"] for one in messages]
        assert [rendered(REAL_MODEL, one).count(OWN) for one in (messages, moved)] == [count, count]


def test_a_template_without_one_and_an_earlier_releases_folder_are_as_they_were(llama):
    prompt = prompt_for(placement="system_rules")
    earlier = Prompt(prompt.decision, prompt.wording.keys_only(), prompt._phrasebook).messages
    assert all(one.keys() == {"role", "content"} for one in earlier) and OWN not in rendered(REAL_MODEL, earlier)
    assert own_system(*(rendered(llama, probe) for probe in PROBES)) == ""


def test_a_server_never_sees_the_mark(tmp_path):
    with MockServer() as server:
        play(server, tmp_path, mode="free", wording__placement="system_rules")
    assert [list(one) for one in server.seen[0].body["messages"]] == [["role", "content"]] * 2
