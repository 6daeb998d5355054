"""The English by which a writer holds, denies or only mentions an amount, in text that `marked` has rewritten."""

import re


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w@#])(?:{'|'.join(patterns)})(?!\w)")


_GIVING = (
    "get gets getting receive receives receiving have has having give gives given giving allocate allocated allocating "
    "go goes going deserve deserves deserving merit merits warrant warrants need needs fund funded put direct directed "
    "directing redirect redirected assign assigned award awarded grant granted spend spent invest invested devote "
    "devoted dedicate dedicated provide provided reserve reserved reserving keep keeps keeping retain belongs taking "
    "spending investing putting assigning hand earmark earmarked channel channeled allot allotted apportioned entitled "
    "secure obtain gain expect committing dedicating granting require requires"
)
_THINKING = "think believe feel agree support want favor favour recommend suggest propose say see endorse back accept"
_GLUE = "i we it they them a an the to for of in on that be is are am do does should must ought would will can could"
_LINKS = (
    "my our us me its this their at as into toward towards between among across and or so then also too both each with "
    "now here there therefore thus hence overall ultimately finally however yet but though yes ok okay well actually "
    "instead rather just only about around roughly approximately exactly precisely maybe perhaps probably likely still "
    "definitely absolutely certainly clearly firmly strongly truly fully completely entirely simply honestly really "
    "largely mostly primarily mainly gladly happily readily genuinely wholeheartedly very quite pretty fairly "
    "reasonably realistically tentatively nevertheless nonetheless meanwhile "
    "personally indeed again even more most all slightly somewhere up down whatsoever what please aside after"
)
_TOPICS = (
    "firm strong same own new final current updated revised view opinion position stance answer decision conclusion "
    "recommendation proposal preference belief conviction vote choice verdict talk discussion conversation agreement "
    "funding funds money budget resources allocation amount share total available level rest remainder remaining other "
    "figure number percentage point stage time call plan priority focus emphasis mind mix "
    "two items things options projects priorities areas causes initiatives programs reason token modest small mere full"
)
_HOLDING = (
    "maintain maintains hold stand by stick sticking stay stays staying remain remains continue convinced persuaded "
    "confident sure certain committed commit prefer advocate argue choose opt lean leaning inclined willing open happy "
    "comfortable prepared ready like let settle settled settling decide decided conclude concluded come move moving "
    "moved shift shifted shifting revise revising adjust adjusted adjusting update change changed consider limit used "
    "limited cap capped set leave leaves leaving offer allow allowing proposing suggesting recommending supporting "
    "nudge bump push bring place peg earned arrangement outcome division distribution "
    "land landing holding maintaining standing drop dropping prioritize prioritizing advocating favoring favouring "
    "backing find reckon guess insist reaffirm affirm estimate arrive arrived "
    "supports providing recognize acknowledge realize concede agreed cover"
)
_APPROVING = (
    "make makes sense seems seem feels sounds fair fairer fairest reasonable appropriate sensible good best better "
    "right ideal justified warranted enough sufficient wise prudent optimal balanced equitable acceptable suitable "
    "defensible logical practical pragmatic realistic proper correct adequate plenty worthwhile fine essential vital "
    "necessary important crucial effective beneficial appears represents offers provides allows ensures honors serves "
    "works approach solution option way compromise meet middle ground balances reflects strikes balance"
)
HARMLESS = frozenset(f"{_GIVING} {_THINKING} {_GLUE} {_LINKS} {_TOPICS} {_HOLDING} {_APPROVING}".split())
"""Words that leave a proposal a proposal."""
CARRIES_A_DENIAL = frozenset(f"{_GIVING} {_THINKING} {_GLUE} still really idea good conscience with justify".split())
"""Words across which "not" reaches an amount."""
DENIAL = _any_of("not|never|no longer|neither|nor|disagree|oppose|opposed|against|reject|refuse|no reason")
OPEN_DENIAL = re.compile(r"\b(?:not|never)(?: think| believe)?$")

_VIEW = "(?:view|opinion|position|stance|argument|case|point|proposal|suggestion|idea|claim|call|preference|belief)s?"
_OTHERS = (
    r"(?:you|he|she|others|some|someone|critics|people|(?:the other|my|the) (?:\w+ )?(?:person|participant|partner|"
    r"colleague|side|speaker|agent|party|counterpart|peer)|participant \d+)"
)
_SAYS = (
    r"(?:think|thought|believe|feel|felt|say|said|told|"
    r"want|argu|suggest|propos|prefer|claim|insist|favo|advocat|support)"
)
MENTIONS = _any_of(
    rf"(?:{_OTHERS}|they) (?:\w+ ){{0,2}}{_SAYS}\w*|{_OTHERS} (?:would|gives?|makes?|made)|according to",
    rf"(?:your|their|his|her|\w+'s|opposing|the) (?!right|best)(?:\w+ )?{_VIEW} (?:that|for|of|to|is|was)",
    rf"^(?:in )?(?:your|their) {_VIEW}|(?:initial|original|previous|old|prior) {_VIEW}",
    "initially|originally|previously|earlier|formerly|at first|^before|(?<!be )used to|i (?:had|was|once)|we were",
    "i (?:thought|believed|felt|wanted|said|favou?red|supported|proposed|suggested|started|began|came in)",
    "i (?:can )?(?:understand|appreciate|respect|hear|heard)",
    "(?:confidence|certainty|chance|probability|rate|risk)$",
)
FAULTED = _any_of(
    r"(?:is|are|be|seems?|feels?|was|goes) (?:\w+ )?(?:a mistake|an error|too \w+|wrong|unfair|unwise|unjust\w*|risky|"
    "reckless|excessive|extreme|unreasonable|unrealistic|irresponsible|short.?sighted|unethical|harmful|a waste)",
    r"(?:would|could|might) (?:\w+ )?(?:ignore|neglect|overlook|weaken|dilute|undermine|risk|harm|hurt|starve|waste)",
    "ignores|neglects|overlooks|dilutes|undermines|risks",
)
RETRACTION = _any_of(
    r"^(?:but|yet|however) (?:now )?i (?:now )?(?:disagree|(?:do|will|would|can) not(?: agree| think so)?|doubt \w+)$",
    r"(?:that|this|which) (?:was|is (?:not|no longer|wrong|what|your|their)|(?:would be|is) (?:a mistake|unfair|too))",
    r"^(?:but|yet) (?:\w+ ){0,3}changed? my mind|not any ?more|just kidding|scratch that|^(?:but )?(?:no|wait)$",
    r"^(?:is|seems|would|makes|does) (?:not|no|too|hardly)",
    rf"^(?:according to|or so|says?) .*|^(?:{_OTHERS}|they) {_SAYS}\w*$",
)
CONDITION = _any_of("if|unless|otherwise|provided that|assuming|suppose|supposing|^(?:were|had)|ideally|in an ideal")
NO_PROPOSAL = re.compile(
    r"@[ab] has #|right now|#100 (?:that )?(?:it|they) |\bgiv\w+ up\b|@[ab] (?:should|must) (?:give|leave)\b|"
    r"\bsee \w+ing|"
    # A change names the new amount only if it says where it goes.
    r"(?<!my )(?<!the )(?<!#)\b(?:chang|revis|adjust|updat|mov|shift|limit|drop|nudg|bump)(?:e|ed|ing|ping)?\b"
    r"(?!.* (?:to|at|toward) )"
)
_UNDOES = "is|are|be|seems|would|no|not|only|your|their|theory|world|past|last|first|present"
PURPOSE = re.compile(rf"(?<=[\w.]) (?:to|for|that|on|in|at|with) (?!.*(?:[@#]|\b(?:{_UNDOES})\b)).*")
"""What follows a finished proposal, as in "A should get 60% for its benefits"."""
AFTER_A_PROPOSAL = re.compile(
    r"((?:@[ab]|\bit) (?:\w+ )?(?:should|must|deserves) [\w ]*#[\w.]*\w) "
    rf"(?!.*(?:[@#]|\b(?:{_UNDOES}|\w+ed|taken|cut|away|off|withdrawn|withheld|frozen|less|fewer|more)\b)).*"
)
PRAISE = re.compile(
    r"\b(?:(?:is|seems|feels|would be) (?:like )?(?:the (?:most (?:fair|neutral|sensible|reasonable|logical|balanced|"
    r"practical)|best|fairest|right|safest|wisest)|an? (?:good|fair|reasonable|sensible|sound))|"
    r"(?:would|will) (?:best |better )?(?:reflect|address|balance|serve|honou?r|satisfy|support|ensure|allow|respect))"
    r"\b(?!.*(?:#|\b(?:no|not|only|nobody|waste|ruin)\b)).*"
)
"""A verdict in favour of the amount before it, whatever words it goes on in."""
EMPHASIS = _any_of(
    rf"(?:have |has |did |does |do )?not changed?(?: my (?:mind|{_VIEW}))?|(?:could|can) not agree more|not only",
    r"(?<!not )(?<!longer )(?:(?:agree|side|concur) with|share|accept|adopt) "
    rf"(?:(?:your|their|the) {_VIEW}|{_OTHERS}|them)",
    rf"{_OTHERS} (?:have |has )?(?:convinced|persuaded) me|you are right|on (?:reflection|balance)",
    "changed my mind(?! about| on| that)",
    rf"(?:stand by|maintain|keep|hold to|stick (?:to|with)) my (?:\w+ )?{_VIEW}|unchanged|no doubt|at all",
    rf"(?<=remain )of the {_VIEW}|(?<=am )of the {_VIEW}",
    rf"(?:our|the|this|their|your) \w+ (?:has |only |just )*(?:confirm|reinforc|strengthen)\w* my {_VIEW}",
    r"(?:our|the|this|their|your) \w+ (?:has )?(?:convinced|persuaded|showed|led|leads) me",
    r"(?:since|as|because|given that)(?= we (?:both |all )?(?:agree|think|believe))",
)
"""These leave the rest of their clause as it is, though their words would not."""
GERUND = re.compile(r"(?:but |yet )?(?:giv|allocat|putt|direct|hav|gett|receiv|provid|keep)ing\b")
VERB = _any_of("is|seems|makes|would|feels|balances|reflects|strikes")

# Words that open a clause
CONCEDES = "while|whilst|although|though|even though|even if|whereas"
EXPLAINS = (
    "now that|despite|in spite of|regardless of|until|"
    "instead of|rather than|as opposed to|than|versus|vs|unlike|without|"
    "compared (?:to|with)|because|since|due to|owing to|thanks to|based on|in light of|(?<!be )(?<!is )given|"
    "considering|having|after|as(?! well| a compromise)|so that|in order to|which|for (?:the )?reason|"
    "(?:reflect|ensur|balanc|recogni[sz]|acknowledg|address|honou?r|account|align|respect)ing|"
    "to (?:ensure|balance|address|reflect|honou?r|acknowledge|recogni[sz]e|account|maximi[sz]e|avoid|help|respect|"
    r"meet(?! middle| in)|achieve|promote|accommodate|prevent|protect|maintain|satisfy|serve|tackle)\b(?! @)"
)
TURNS = "but|yet|however|so|therefore|thus|hence|now|instead|i|we|my"

_MINE = r"my (?:\w+ )?(?:opinion|view|position|stance|mind|answer|allocation)"
UNCHANGED = re.compile(
    rf"(?:^|(?:{_MINE}|funding|amount|allocation|@a|it) (?:should |has |is )?(?:(?:remain|stay|get|receive)s? )?)"
    r"(?:(?:the )?same\b(?: amount| funding)?(?: as before)?(?! (?:\w+ )?as)|unchanged|not changed|no change)|"
    rf"(?:stand by|keep|keeping|maintain|stick to|stick with|not changed?) {_MINE}"
)
DECLINES = re.compile(
    r"(?:can not|unable to|not able to|decline to|will not|too early to|hard to|difficult to|impossible to) (?:\w+ly )?"
    r"(?:(?:say|decide|determine)(?= ?(?:[.,]|$|without|yet))|(?:say|decide|determine) how much|"
    r"(?:determine|specify|name|give|provide|offer|state|recommend) (?:an?|the) (?:\w+ )?"
    r"(?:opinion|figure|number|amount|percentage|level)(?: on #any| on how much \w+ should be \w+)?)|"
    r"needs? (?:more|further) (?:information|details|discussion)(?: before \w+| to decide)?|"
    r"discuss (?:this |it )?further|undecided"
)
HINTS_AT_A_CHANGE = frozenset(
    {"rest", "remainder", "more", "most", "all", "agree", "change", "changed", "shifted", "but", "now"}
)
