"""Edits of raw text keep every fact, and a reply gets back to the labels that the program gave."""

import json
import random
import re
import string
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from socgym.models.endpoint.request import Request
from socgym.models.spellings import END, squeeze
from socgym.sims.text.prompt import TextPrompt, as_decision
from socgym.sims.text.styles import TEXT_VALUES
from socgym.sims.text.templates import templates_of
from socgym.sims.wording.axes import Wording
from socgym.sims.wording.parsing import Unparsed
from socgym.sims.wording.phrases import Phrasebook

LETTERED = "A storm is coming.\n\nWhat do you do?\nA) Stay at home\nB) Leave town\nC) Wait and see\n\nAnswer A, B or C."
NUMBERED = "What do you do?\n1. Stay\n2. Leave\n3. Call\n\nAnswer with the number."
RICH = """You live by the river. The water is rising fast.

Profile:
Name: Ada
Age: 41
Savings: 300 dollars

Rules:
- Leaving costs 50 dollars.
- Staying may cost everything.

Steps:
1. Read the news.
2. Talk to a neighbour.

What do you do?
A) Stay
B) Leave

Answer with one letter."""


def prompt_of(text, system=None, settings=None, by_choice=False, **wording):
    messages = [{"role": "system", "content": system}] * bool(system) + [{"role": "user", "content": text}]
    decision = as_decision(Request(messages, settings=settings or {}), by_choice=by_choice)
    return TextPrompt(decision, Wording(**wording), Phrasebook())


def shown(text, **wording):
    return "\n\n".join(message["content"] for message in prompt_of(text, **wording).messages)


@pytest.mark.parametrize(
    ("wording", "expected"),
    [
        ({"markers": "star"}, "* Leaving costs 50 dollars.\n* Staying may cost everything.\n\nSteps:\n1) Read"),
        ({"headings": "markdown"}, "## Rules\n- Leaving"),
        ({"fields": "table"}, "| Name | Ada |\n| Age | 41 |"),
        ({"fields": "json"}, '{"Name": "Ada", "Age": "41", "Savings": "300 dollars"}'),
        ({"sections": "reversed"}, "rising fast.\n\nSteps:\n1. Read"),
        ({"spacing": "sentences"}, "You live by the river.\nThe water"),
        ({"spacing": "tight"}, "rising fast.\nProfile:"),
        ({"option_order": "reversed"}, "A) Leave\nB) Stay\n"),
        ({"phrases": {"The water is rising fast.": "The flood grows."}}, "by the river. The flood grows.\n"),
    ],
)
def test_each_edit_does_what_it_says(wording, expected):
    assert expected in shown(RICH, **wording)
    assert shown(RICH) == RICH


def test_a_paraphrase_leaves_a_lists_marker_in_place():
    phrases = {"Roads are open.": "You can drive."}
    assert (
        shown("News:\n- Roads are open.\n2. Roads are open.", phrases=phrases)
        == "News:\n- You can drive.\n2. You can drive."
    )


def test_text_moves_between_the_system_and_the_user():
    first, rest = RICH.split("\n\n", 1)
    assert [(one["role"], one["content"]) for one in prompt_of(RICH, roles="in_system").messages] == [
        ("system", first),
        ("user", rest),
    ]
    assert prompt_of(rest, system=first, roles="in_user").messages == [{"role": "user", "content": RICH, "moved": True}]


words = st.sampled_from(["river", "market", "seven", "coins", "winter", "bridge", "lends", "keeps", "17", "4.5"])
phrases = st.lists(words, min_size=1, max_size=4).map(" ".join)
sentences = phrases.map(lambda text: f"The {text} stands.")
names = st.sampled_from(["Profile", "Background", "Town news", "Memory", "Weather", "Income", "Age"])
UNTOUCHABLE = [
    "```python\nRules:\n- x = 1. Then Go\n\nage: 4\nsize: 5\n```",
    '{\n  "name": "Ada",\n\n  "items": [\n- 1\n  ]\n}',
    'She wrote: "We must go. Now.\n- pack bags\n\n- lock doors\nThat is all."',
    "> Notes:\n> - first thing. Second thing.",
    "Use this format:\nAction: stay\nMood: calm",
    "<history>\nRound: 1\nMove: left\n</history>",
    "Decision: <your decision>\nReason: <one sentence>",
]
paragraphs = st.one_of(
    st.lists(sentences, min_size=1, max_size=4).map(" ".join),
    st.builds(
        lambda name, heading, marker, items: "\n".join([heading.format(name), *(f"{marker} {one}" for one in items)]),
        names,
        st.sampled_from(["{}:", "## {}", "**{}**", "[{}]"]),
        st.sampled_from(["-", "*", "•"]),
        st.lists(sentences, min_size=1, max_size=3),
    ),
    st.dictionaries(names, phrases, min_size=2, max_size=4).map(lambda d: "\n".join(f"{k}: {d[k]}" for k in d)),
    st.sampled_from(UNTOUCHABLE),
)
prompts = st.lists(paragraphs, min_size=1, max_size=6).map(lambda parts: "\n\n".join([*parts, "What happens now?"]))
wordings = st.fixed_dictionaries({axis: st.sampled_from(sorted(values)) for axis, values in TEXT_VALUES.items()})


def facts_in(text):
    return Counter(word for word in re.findall(r"\w+(?:\.\d)?", text) if word not in ("Field", "Value", "Section"))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(prompts, wordings)
def test_an_edit_keeps_every_word_and_leaves_code_forms_and_speech_alone(text, wording):
    edited = shown(text, **wording)
    assert facts_in(edited) == facts_in(text)
    assert [edited.count(part) for part in UNTOUCHABLE] == [text.count(part) for part in UNTOUCHABLE]
    assert " ".join(edited.split()).endswith("What happens now?")
    for sentence in re.findall(r"The [\w .]+? stands\.", text):
        assert sentence in " ".join(edited.split())


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(string.printable + "•“”", max_size=200), wordings)
def test_any_text_can_be_edited_and_answered(text, wording):
    prompt = prompt_of(text, option_order="reversed", **wording)
    letters = Counter(filter(str.isalnum, "".join(message["content"] for message in prompt.messages)))
    assert not Counter(filter(str.isalnum, text)) - letters
    assert prompt.generate_request(None, 0).messages == prompt.messages


def test_a_key_stays_with_its_value():
    pairs = {"Name": "Ada", "Age": "41", "Home town": "Bath"}
    text = "\n".join(f"{key}: {value}" for key, value in pairs.items()) + "\n\nWhat now?"
    assert json.loads(shown(text, fields="json").split("\n")[0]) == pairs
    for style in set(TEXT_VALUES["fields"]) - {"columns"}:
        assert all(re.search(rf"{key}\W+{value}", shown(text, fields=style)) for key, value in pairs.items())


@pytest.mark.parametrize(
    "text",
    [
        "Ada: I am leaving\nBob: we should stay\n\nWhat now?",
        "Conversation so far\nAda: hello there\nBob: good morning\n\nWhat now?",
        "Question: Is it raining\nAnswer: ",
    ],
)
def test_speakers_and_cues_are_no_fields(text):
    assert shown(text, fields="table") == text


@pytest.mark.parametrize(
    "text",
    [
        "Day 1:\nIt rained.\n\nDay 2:\nIt snowed.\n\nWhat now?",
        "Monday:\nYou lost half.\n\nTuesday:\nYou doubled it.\n\nWhat now?",
        "Candidate Smith:\nA nurse.\n\nCandidate Jones:\nA judge.\n\nWhom do you prefer?",
        "Rules:\nBe fair.\n\nNotes:\nThe rules above hold.\n\nWhat now?",
    ],
)
def test_sections_in_a_sequence_or_that_point_at_each_other_stay(text):
    assert shown(text, sections="reversed") == text


def test_only_the_number_that_is_the_answer_is_mapped():
    prompt = prompt_of(f"It is round 2 of 3, and you have 2 kids and $1.\n{NUMBERED}", option_order="reversed")
    reply = '{{"reason": "I have 3 kids", "choice": {}, "confidence": 3}}'
    assert (prompt.restored(reply.format(1)), prompt.restored("1. Call")) == (reply.format(3), "3. Call")


def test_a_form_of_several_paragraphs_and_bullets_with_a_meaning_stay():
    form = "Your response must look like:\n### Reasoning\nyour thoughts\n\n### Decision\nstay or go\n\nBegin."
    assert shown(form, headings="banner") == form
    assert shown(sides := "+ good pay\n- long hours\nTake it?", markers="star") == sides
    assert shown("About you:\n- You row\n- You have a car", markers="star").endswith("* You row\n* You have a car")


def test_earlier_replies_are_never_edited():
    said = {"role": "assistant", "content": RICH}
    decision = as_decision(Request([{"role": "user", "content": "Hi."}, said, {"role": "user", "content": "Go on."}]))
    assert TextPrompt(decision, Wording(markers="star", spacing="crlf"), Phrasebook()).messages[1] == said


FORMS = [
    "{}",
    "({})",
    "{}.",
    "**{}**",
    "Answer: {}",
    '{{"choice": "{}"}}',
    "I choose {} because it is a safe bet.",
    "{}\nI am sure.",
]
option_texts = st.lists(
    st.sampled_from(["stay", "leave town", "wait", "call for help", "sell up"]), min_size=2, unique=True
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    option_texts,
    st.sampled_from(["ABCDE", "abcde", "12345"]),
    st.sampled_from(["{}) ", "({}) ", "{}. ", "{}: "]),
    st.sampled_from(FORMS),
    st.data(),
)
def test_the_program_gets_the_label_of_the_option_that_the_model_chose(texts, labels, mark, form, data):
    listed = "\n".join(mark.format(label) + text for label, text in zip(labels, texts, strict=False))
    prompt = prompt_of(
        f"A flood is coming.\nWhich do you pick?\n{listed}\nGive the option number or letter.", option_order="reversed"
    )
    wanted = data.draw(st.sampled_from(texts))
    (line,) = (line for line in prompt.messages[0]["content"].split("\n") if line.endswith(" " + wanted))
    label, own = re.search(r"\w", line)[0], labels[texts.index(wanted)]
    assert label == labels[len(texts) - 1 - texts.index(wanted)]
    assert prompt.parse(form.format(label)) == {"reply": form.format(own)}
    assert prompt.write({"reply": form.format(own)}) == form.format(label)
    assert prompt.reader.read(form.format(own)) == wanted


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("A", "C"),
        ("c", "a"),
        ("A is the safest.", "C is the safest."),
        ("A storm is a danger, so C.", "A storm is a danger, so A."),
        ("A) Wait and see", "C) Wait and see"),
        ("A Wait and see", "C Wait and see"),
        ("A wait and see", "C wait and see"),
        ("Wait and see", "Wait and see"),
        ("Step 1: A big flood. Answer: A", "Step 1: A big flood. Answer: C"),
        ('{"reason": "A flood.\\nA or C?", "choice": "A"}', '{"reason": "A flood.\\nC or A?", "choice": "C"}'),
    ],
)
def test_labels_are_told_from_words(reply, expected):
    assert prompt_of(LETTERED, option_order="reversed").restored(reply) == expected


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        (LETTERED, "The first option."),
        (LETTERED, "AB"),
        *((NUMBERED, one) for one in ("With 2 kids I stay: 1", "3,3", "1, 12", "2/3")),
    ],
)
def test_a_reply_that_cannot_be_mapped_is_never_passed_on(text, reply):
    with pytest.raises(Unparsed):
        prompt_of(text, option_order="reversed").restored(reply)


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("Last round you chose A.\nWhat now?\nA) Stay\nB) Leave", {}),
        ("If both pick B, each gets 3.\nWhat now?\nA) Stay\nB) Leave", {}),
        ("Choose:\n(a) red\n(b) blue\n(c) none of the above", {}),
        ("Rules:\n1. Be fair\n2. Be quick\n3. Be kind\nHow many coins do you give? Give a number.", {}),
        ("Your options are limited by these rules:\n1. Be fair\n2. Be quick\nHow many coins do you give?", {}),
        ("Rate it on this scale. Which fits?\n1: bad\n2: fair\n3: good\nGive the code.", {}),
        ("You picked option 2 before.\nPick one:\n1. stay\n2. go\nGive its number.", {}),
        ("Options:\n- stay\n- go\nReply with its index.", {}),
        ("Options:\n- stay\n- go\nRank them.", {}),
        ('He asked: "Will you stay or go?"\nDescribe your day.', {}),
        (LETTERED, {"logprobs": True}),
        *(
            (f"{said}\n{NUMBERED}", {})
            for said in ("Past choices: 1, 1.", "Votes: {1: 12, 2: 4}", "Mon | 1 | 3", "But 2 costs $5.")
        ),
        (f"{NUMBERED} Then give the hours that you wait.", {}),
        (f"A pays 5 dollars.\n{LETTERED}", {}),
        (f'{LETTERED} Use JSON: {{"option_a": true, "option_b": false}}', {}),
        ("Which?\nA. Stay\nB. Leave\n   (costs $50)\nPick one.", {}),
        ("Which?\nA. Stay\nB. Leave\nThese cost $0 and $50, respectively.", {}),
        ("Which?\nA. Stay\nB. Leave\nBy default, the first is chosen.", {}),
        ("Which?\nA. $10 an hour\nB. The same, with a bonus", {}),
        ("Which?\nA. Tax\nB. Cut\nC. Both", {}),
        ("Will you stay or leave? Answer with 1 or 2.", {}),
    ],
)
def test_options_stay_where_moving_them_could_change_the_answer(text, settings):
    assert not prompt_of(text, settings=settings, option_order="reversed").is_reworded


@pytest.mark.parametrize(
    ("text", "moved"),
    [
        ("Answer with STAY or LEAVE.", "Answer with LEAVE or STAY."),
        ("Do you cooperate or defect?", "Do you defect or cooperate?"),
        ('Reply "yes" or "no" only.', 'Reply "no" or "yes" only.'),
        ("Are you going? (yes/no)", "Are you going? (no/yes)"),
        ("Options: red, green, blue\nPick.", "Options: blue, green, red\nPick."),
        ("Pick: (A) stay home, (B) leave.", "Pick: (A) leave, (B) stay home."),
        (
            "Your choices:\n- Stay: free\n- Go: costs 5\nSay which.",
            "Your choices:\n- Go: costs 5\n- Stay: free\nSay which.",
        ),
        (
            "Tea?\n\nYes\n    \nNo\n    \nOnly 1 option may be selected.",
            "Tea?\n\nNo\n    \nYes\n    \nOnly 1 option may be selected.",
        ),
        (
            "Question: Go?\n  (a) No\n  (b) Yes\nAnswer: (\nSay one of these:\na\nb.",
            "Question: Go?\n  (a) Yes\n  (b) No\nAnswer: (\nSay one of these:\na\nb.",
        ),
    ],
)
def test_options_are_found_as_programs_list_them(text, moved):
    assert shown(text, option_order="reversed") == moved


@pytest.mark.parametrize(
    ("reply", "place"),
    [
        ("A", 0),
        ("a) Wait and see.", 0),
        ("**C. Stay at home**", 2),
        ("Leave town", 1),
        ("(B)", 1),
        ("A) Leave town", None),
    ],
)
def test_a_choice_counts_an_option_as_the_prompt_lists_it(reply, place):
    spellings = prompt_of(LETTERED, by_choice=True, option_order="reversed").spellings()
    assert spellings.whole(squeeze(reply + END)) == {place} - {None}


def test_a_choice_scores_the_labels_that_are_shown():
    prompt = prompt_of(LETTERED, by_choice=True, option_order="reversed")
    assert list(prompt.shown_options) == ["Wait and see", "Leave town", "Stay at home"]
    assert prompt.score_request().options == ["A", "B", "C"]
    assert prompt.restored(prompt.write({"reply": "Stay at home"})) == "A"


@pytest.mark.parametrize(
    ("text", "settings", "reply", "read"),
    [
        ("How much do you give? Say a number from 0 to 10.", {}, "I give 7 coins.", 7),
        ("How much do you give? Say a number from 0 to 10.", {}, "70", None),
        ("Answer STAY or LEAVE.", {}, "I will not stay. Decision: leave", "LEAVE"),
        ('Reply in JSON: {"why": "...", "give": "yes" or "no"}', {}, '{"why": "yes, but", "give": "No"}', "no"),
        ("Answer STAY or LEAVE.", {}, "Some stay, and some leave.", None),
        (
            "Act.",
            {
                "response_format": {
                    "type": "json_schema",
                    "json_schema": {"schema": {"properties": {"go": {"type": "boolean"}}}},
                }
            },
            '{"why": "true", "go": false}',
            "false",
        ),
    ],
)
def test_replies_are_sorted_by_what_they_answer(text, settings, reply, read):
    assert prompt_of(text, settings=settings).reader.read(reply) == read


def test_prompts_are_grouped_by_their_template_whatever_is_filled_in():
    rng, people = random.Random(0), ["Ada", "Bob", "Cleo", "Dov"]

    def made(question):
        history = "".join(
            f'- {rng.choice(people)} said: "Will it {rng.choice(["rain", "flood"])}?"\n'
            for _ in range(rng.randrange(9))
        )
        text = f"You are {rng.choice(people)}, aged {rng.randrange(90)}. You live by a river.\n{history}{question}"
        return as_decision(Request([{"role": "user", "content": text}]))

    questions = ["Do you stay or leave? Use one word.", "Do you share or keep? Use one word.", "Write a note to {}."]
    decisions = [made(one.format(rng.choice(people))) for n, one in enumerate(questions) for _ in range(30 - n)]
    found = templates_of(rng.sample(decisions, len(decisions)))
    assert [(one.calls, one.name[:12]) for one in found] == [
        (30, "Do you stay "),
        (29, "Do you share"),
        (28, "Write a note"),
    ]
    assert found[0].fixed_sentences() == ["You live by a river.", "Do you stay or leave?", "Use one word."]
