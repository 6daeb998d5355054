"""Rewrites an opinion so that each item and each amount has one spelling.

The items become `@a`, `@b` and `@both`. A share becomes `#60`, or else `#some` (a part, with no figure), `#moved` (a
part, with a figure that is not the share), `#any` (more than nothing) or `#vague` (an amount that cannot be placed).
"""

import re
from collections.abc import Callable
from functools import cache

_Rewrites = list[tuple[str, str | Callable[[re.Match[str]], str]]]
_MONEY = r"(?:funding|funds?|money|budget|resources|allocation|investment|amount|support|pot|pie)"
_THE_MONEY = rf"(?:(?:the|our|its|this|that|my) )?(?:(?:available|total|overall|entire|whole) )?{_MONEY}"
_SHARE = r"(?:share|portion|part|fraction|percentage|proportion|slice|chunk|cut)"
_SIZE = (
    "(?:partial|measured|moderate|modest|reduced|limited|minimal|small|smaller|larger?|bigger|fair|significant|"
    "substantial|reasonable|meaningful|sizeable|sizable|considerable|balanced|token|lion's|greater|lesser|shared)"
)
_DIVIDED = r"(?:split\w*|divid\w+|shared?|sharing|distribut\w+|allocat\w+|funded)"
_FIGURE = r"#(\d+(?:\.\d+)?)"
_NUMBER = r"(?<![\w.,$#-])(\d+(?:\.\d+)?|\.\d+)"
_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(_UNITS.split())} | {w: 10 * n for n, w in enumerate(_TENS.split(), 2)}
_SPELLED = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[ -](?:{'|'.join(_UNITS.split()[1:10])}))?|{_UNITS.replace(' ', '|')})"
_PARTS = {"third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
_ALSO_CALLED = {"transportation": "transit|transport", "bombs": "bomb|weapons", "housing": "homes"}
_GIVEN = re.compile(
    r"(?:\b(?:get|gett|receiv|giv|given|deserv|allocat|put|putt|keep|leav|should have|need|merit|direct|spend|invest|"
    r"devot|assign|offer|propos|suggest|recommend|say|go with|not|than|to|at)"
    r"(?:e|es|s|ing|ed)?(?: @[ab]| it| them)?|(?<!\w )@[ab]:?|and @[ab]) "
    r"(?:\w+ly |about |around |just |a )?$"
)
_GOES = re.compile(r"(?: of it)? (?:(?:should |must |can )?(?:\w+ )?(?:\w+ )?(?:to|for|toward|towards|on) (?:@|each))")
# A capital letter alone names an item, unless it is the article that starts a sentence.
_LETTER = re.compile(
    r"(?<!(?i:thing|ption) )(?<!(?i:item) )(?:\bB\b|(?<=[a-z%] )A\b|\bA(?=:| should| gets| deserves| and B))"
)
_CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not", "let's": "let us"}
_CONTRACTIONS |= {"'d": " would", "'ll": " will", "'ve": " have", "'m": " am", "'re": " are", "it's": "it is"}


def _share(percent: float) -> str:
    return f"#{percent:.6f}" if 0 <= percent <= 100 else "#vague"


def _split(match: re.Match[str]) -> str:
    first, second = float(match[1]), float(match[2])
    return f"~{match[1]}" if first + second == 100 else match[0]


def _range(match: re.Match[str]) -> str:
    low, high = float(match[1]), float(match[2])
    return _share((low + high) / 2) if 0 < low < high < 100 else "#vague"


def _bound(match: re.Match[str]) -> str:
    return "#moved" if 0 < float(match[1]) < 100 else "#vague"


def _change(match: re.Match[str]) -> str:
    """Where it ends depends on where it began."""
    return f"loosely {_bound(match)}"


def _favouring(match: re.Match[str]) -> str:
    return f"{match[3]} {_share(max(float(match[1]), 100 - float(match[1])))}{match[2]}"


def _in_its_place(match: re.Match[str]) -> str:
    """Words such as "everything" have other uses, so outside a phrase of giving they get a word that casts doubt."""
    before, after = match.string[max(match.start() - 60, 0) : match.start()], match.string[match.end() :][:40]
    alone = re.search(r"(?:^|[.,;:(-] |\b(?:but|so|and) )(?:\w+ly |about |around |still |just )?$", before)
    if _GIVEN.search(before) or _GOES.match(after) or (alone and re.match(r" ?(?:$|[.,;:!)-]|because|since)", after)):
        return match[0]
    return f"loosely {match[0]}"


# Each rewrite sees what those before it wrote. `~60` is a split of 60 to 40 that has not found its item yet.
_FIGURES: _Rewrites = [
    (r"(?:both )?(?:@a (?:and|&|or|nor) @b|@b (?:and|&|or|nor) @a)(?= *[.,;]| (?![#\d(]|the rest|not))", r"{\g<0>}"),
    (r"\b(?:a|one)[ -]hundred\b", "100"),
    (rf"\b(a|{_SPELLED})[ -]({'|'.join(_PARTS)})s?\b(?= of| to| for|[^ \w]| (?:is|should|would|seems|and)\b|$)",
     lambda m: _share(100 * _VALUES.get(m[1], 1) / _PARTS[m[2]])),
    (rf"\b{_SPELLED}(?=(?:(?: to |[-/ ]| and ){_SPELLED})? ?(?:%|per ?cent)|[-/]{_SPELLED}|(?: split))",
     lambda m: str(sum(_VALUES[word] for word in re.split("[ -]", m[0])))),
    (rf"(?<=\d[-/]){_SPELLED}\b", lambda m: str(sum(_VALUES[word] for word in re.split("[ -]", m[0])))),
    (r" ?(?:%|\bper ?cent\b|(?<=\d)percent\b)", "%"),
    (r"%(?=\w)", "% "),
    (rf"{_NUMBER}%? ?[/:] ?(\d+)\b%?", _split),
    (rf"{_NUMBER}(?:-|-to-| to )(\d+)\b(?![.\d]*%)", _split),
    (rf"{_NUMBER}%?-(\d+)%(?= split)", _split),
    (r"(?<![\d.])([1-9])/([2-9]|10)\b", lambda m: _share(100 * int(m[1]) / int(m[2]))),
    (rf"\bbetween {_NUMBER}%? and (\d+)%", _range),
    (r"\bhalf ?way\b", "middle"),
    (rf"(?<!from ){_NUMBER}%?(?: ?- ?| to )(\d+)%(?! (?:to|for) @b)", _range),
    (rf"{_NUMBER}%", lambda m: _share(float(m[1]))),
]  # fmt: skip
_PERCENTAGES_OF_OTHER_THINGS: _Rewrites = [
    (r"\b(agree\w*(?: with (?:you|them|that))?|am|are) #100\.0+", r"\1"),
    (rf"{_FIGURE} (?=sure|certain|confident|convinced|agree|right|correct|committed|behind|support |believe)", ""),
    (r"\b(support|back|behind) (@[ab]) #100\.0+", r"\1 \2"),
    (rf"{_FIGURE} (?:more|less|extra)(?= {_MONEY}|[^ \w]|$| than| for| to)", _change),
    (rf"{_FIGURE}(?= of (?!{_THE_MONEY}|it\b|the total|all )|"
     r" (?:higher|lower|more|less|better|chance|\w+ rate))", "many"),
]  # fmt: skip
_WORDS: _Rewrites = [
    (r"\b(?:nothing|no) (?:less|short) (?:than|of) ", ""),
    (rf"\b(?:nothing (?:to (?!@)|new|else|in|about|has|was|here|i|you|they|said)|none of (?!{_THE_MONEY}|it\b)|"
     r"(?:that is|after|above|for|in) all\b(?! (?:of |the )))", "little "),
    (rf"\b(?:everything|nothing|none|all of it|half)\b(?! of {_THE_MONEY}| the | and half|-)", _in_its_place),
    (r"\b(?:am|are) (?:split|divided)\b", "disagree"),
    (rf"(?<![\w#.])0 (?={_MONEY})", "no "),
    (rf"{_NUMBER} out of (10|100)\b", lambda m: _share(100 * float(m[1]) / int(m[2]))),
    (rf"\b(?:almost|nearly|virtually|practically) (?:all|everything)(?: of)?(?: it| {_THE_MONEY})?\b", "#some"),
    (rf"\b(?:(?:almost|nearly|virtually|practically|little to|little or|next to) no(?:ne|thing)?|"
     r"all.or.nothing|nothing (?:more|further)|"
     rf"(?:anything|everything|all) (?:but|except)|(?:no|any) (?:more|additional|further|extra) {_MONEY})\b", "#vague"),
    (rf"\b(?:an? )?(?:equal|even) (?:split|division|distribution|shares?|portions?|parts|{_MONEY}s?)\b", "~50"),
    (rf"\b(?:{_DIVIDED}(?: it| them| all| {_THE_MONEY})* (?:evenly|equally|down the middle|in half)|"
     rf"(?:evenly|equally) {_DIVIDED}|half.and.half)\b", "~50"),
    (r"\b(?:a |one[ -])?half\b(?!-)", "#50"),
    (rf"\b(?:all (?:of )?(?:{_THE_MONEY}|it)|it all|everything(?! else)|(?:the )?(?:full|entire|whole|complete) "
     rf"(?:available )?{_MONEY}|the entirety|every (?:last |single )?(?:cent|penny|dollar|dime)|fully fund\w*|"
     r"funded (?:in full|fully|entirely)|(?:entirely|solely|exclusively|completely|fully)(?= (?:to|on|for|toward)\b)|"
     r"(?:fully|entirely) (?=allocated|directed)|all(?= (?:should |must )?go| to @| for @| ?[.,;:]| ?$| because| -))"
     r"(?<!at all)", "#100"),
    (r"\b(?:fund(?:ing)? (@[ab]) (?:fully|in full|only|alone|exclusively)|fund only (@[ab]))", r"give \1\2 #100"),
    (rf"\bonly (@[ab]) should (?:be funded|(?:get|receive) {_THE_MONEY})", r"\1 should get #100"),
    (r"\b(?:one|a single) (?=cent|penny|dollar|dime)", "a "),
    (rf"\b(?:(?:no|zero) {_MONEY}|nothing|none|zero|defund\w*|unfunded)\b|\$0(?![.,]?\d)", "#0"),
    (rf"\b({_MONEY}(?: for @[ab])? should be) (?:eliminated|withdrawn|cut entirely)", r"\1 #0"),
    (rf"\b(?:cut #100|(?:eliminat|withdraw|withhold|deny)\w* "
     rf"(@[ab] )?(?:#100|(?:any )?(?:@[ab] )?{_THE_MONEY}))",
     lambda m: f"give {' '.join(re.findall('@[ab]', m[0]))} #0"),
    (rf"\b(?:any (?:of )?(?:{_THE_MONEY}|it|{_SHARE})|anything|a (?:single )?(?:cent|penny|dollar|dime)|be funded|"
     rf"fund(?:ing)?(?= @)|(?:(?<=get )|(?<=receive )|(?<=deserve )|"
     r"(?<=merit )|(?<=need )|(?<=given ))(?:funding|money|funds))\b", "#any"),
    (r" but not (?:exclusive|full|total|complete)(?= \w)|,? such as(?= #)", ""),
    (rf"\bmore {_MONEY}\b(?! than)", r"loosely \g<0>"),
    (rf"\b(?:(?:an? |the )?(?:{_SIZE},? )+(?:{_SHARE}|{_MONEY})|(?:some|most|less|more) (?:of )?(?:{_THE_MONEY}|it)|"
     rf"(?:a |the )?(?:majority|minority|bulk|portion|fraction)|a (?:share|slice)(?! of the blame)|"
     rf"part(?= of {_THE_MONEY})|"
     r"(?:some|part|most)(?= (?:to|for) @| ?[.,;:]| ?$| because| but| -)|partial(?:ly)?(?: fund\w*)?|partly fund\w*|"
     rf"(?:a )?(?:balanced|middle.ground) (?:approach|split|distribution)|a compromise|split\w*|divid(?:e|ed|ing)|"
     rf"(?<!@[ab] )shared?(?= {_THE_MONEY}| between| with @))(?!\w)", "#some"),
    (r"\$ ?[\d.,]*\d(?:k|m| million| billion)?\b", "#some"),
    (rf"(?<=[#~])([\w.]*\w)(?: #some| {_SHARE})?(?: of (?:{_THE_MONEY}|it|the total|#100))?\b", r"\1"),
    (r"#some (?:of |at |it |the \w+ )?(?:about |around |roughly )?(?=[#~]\d)|#100 (?=(?:should be )?(?:#some|~))", ""),
    (r"#some (?=#some)", ""),
]  # fmt: skip
_CHANGES_AND_BOUNDS: _Rewrites = [
    (r"(?:,? (?:down|up) )?\bfrom (?:(?:my|the|an?|original|initial|previous|earlier|giving|@[ab]) )*#[\w.]*\w"
     r"(?: for @[ab](?= to))?", ""),
    (r"\b(?:reduc|cut|lower|slash|decreas)\w* ((?:[\w@]+ ){0,5})by (?:a full )?#100(?:\.0+)?", r"give \1#0"),
    (r"\b(?:reduc|cut|lower|decreas|increas|rais)\w* +((?:[\w@]+ +){0,6}to (?:\w+ )?#)", r"give \1"),
    (r"\bfrom @[ab] (?=to @)", ""),
    (r"\b(?:in the (?:range|region|ballpark) of|something like|on the order of) (?=#)", ""),
    (rf"\b(?:at least|at most|up to|(?:no |not )?(?:more|less) than|over|under|below|above|nearly|almost|"
     rf"near|close to) {_FIGURE}", _bound),
    (rf"\b(?:by|an (?:extra|additional)|another) {_FIGURE}", _change),
    (r"\b(?:rest|remainder)(?: (?:is|go|goes|going|should))* (?:to|for) @b", "loosely #some to @b"),
    (rf"{_FIGURE} (?:increase|decrease|reduction|cut|boost|raise)\b", _change),
]  # fmt: skip
_SIDES_OF_SPLITS: _Rewrites = [
    (r"~(\d+)([\w ,]{0,30}?) (?:in favou?r of|favou?ring|toward|towards|leaning to\w*) (@[ab])", _favouring),
    (r"\{(@[ab]) and @[ab]\}([\w ]{0,30}) (#[\d.]+) and #[\d.]+,? respectively", r"\1\2 \3"),
    (r"~(\d+)[\w ]{0,20}? \(?\{(@[ab])[^}]*\}\)?", r"\2 #\1"),
    (r"\{[^}]*\}|\b(?:for|to) (?:each|both)(?: items?| things| options| projects)?\b|(?<=#any )both", "@both"),
    (r"~50\b", "@both #50"),
    (r"~(\d+)(?=\w* for @a)", r"#\1"),
    (r"~(?:100|0)\b", "#vague"),
    (r"~[\d.]*\d", "#moved"),
]  # fmt: skip
_IN_ORDER = [
    (re.compile(f"(?<!@)(?:{pattern})"), replacement)  # the a of @a is no article
    for rewrites in (_FIGURES, _PERCENTAGES_OF_OTHER_THINGS, _WORDS, _CHANGES_AND_BOUNDS, _SIDES_OF_SPLITS)
    for pattern, replacement in rewrites
]


@cache
def _names(item: str) -> re.Pattern[str]:
    """The whole name, or its last word with any of the words before it."""
    *others, head = map(re.escape, item.casefold().split())
    if len(head) == 1:
        return re.compile(rf"\b(?:{' '.join(others)}|item|option) ?{head}\b(?:'s)?")
    heads = "|".join([head, *filter(None, [_ALSO_CALLED.get(head)])])
    return re.compile(rf"\b{''.join(f'(?:{word} )?' for word in others)}(?:{heads})\b(?:'s?)?")


def marked(text: str, item_a: str, item_b: str) -> str:
    text = re.sub(r"[*_`@#{}]|~(?= ?\d)", "", text).replace("~", " ").replace("\u2019", "'")
    text = re.sub(r"(?i)\breason ([ab])\b('s)?", "reason", " ".join(re.sub(r"\s*\n\s*", "; ", text).split()))
    text = _LETTER.sub(r"@\g<0>", text)
    text = re.sub("[\u2013\u2212]", "-", text.casefold().replace("\u2014", " - "))
    text = re.sub("[\u201c\u201d]|(?<!\\w)['\u2018]|(?<!s)'(?!\\w)", '"', text)
    text = _names(item_b).sub("@b", _names(item_a).sub("@a", text))
    text = re.sub("|".join(_CONTRACTIONS), lambda match: _CONTRACTIONS[match[0]], text)
    for pattern, replacement in _IN_ORDER:
        text = pattern.sub(replacement, text)
    return " ".join(text.split())
