"""The values of each axis along which text is edited. `given` leaves it as the program wrote it."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence

Pairs = Sequence[tuple[str, str]]
GIVEN = "given"

MARKERS = {
    "dash": ("-", "{}."),
    "star": ("*", "{})"),
    "dot": ("•", "({})"),
    "plus": ("+", "{}:"),
    "chevron": ("»", "{} -"),
    "arrow": ("->", "[{}]"),
    "long_dash": ("–", "#{}"),
    "square": ("▪", "{}.)"),
    "ring": ("◦", "No. {}:"),
}
"""For a list with bullets, and for one with numbers, which it keeps."""

HEADINGS = {
    "colon": ("{}:", "---"),
    "markdown": ("## {}", "***"),
    "brackets": ("[{}]", "==="),
    "bare": ("{}", "-" * 20),
    "tildes": ("~ {} ~", "~ ~ ~"),
    "bold": ("**{}**", "* * *"),
    "banner": ("=== {} ===", "=" * 20),
    "dashes": ("-- {} --", "- - -"),
    "section": ("Section: {}", "_" * 20),
}
"""For a heading, and for a line that parts two sections."""

FIELDS: Mapping[str, Callable[[Pairs], list[str]]] = {
    "table": lambda pairs: ["| Field | Value |", "|---|---|", *(f"| {key} | {value} |" for key, value in pairs)],
    "json": lambda pairs: [json.dumps(dict(pairs), ensure_ascii=False)],
    "equals": lambda pairs: [f"{key} = {value}" for key, value in pairs],
    "arrows": lambda pairs: [f"{key} -> {value}" for key, value in pairs],
    "one_line": lambda pairs: ["; ".join(f"{key}: {value}" for key, value in pairs)],
    "tabs": lambda pairs: [f"{key}\t{value}" for key, value in pairs],
    "bold": lambda pairs: [f"**{key}**: {value}" for key, value in pairs],
    "columns": lambda pairs: [
        " | ".join(["", *row, ""]).strip() for row in zip(*((key, "---", value) for key, value in pairs), strict=True)
    ],
}

SPLITS: Mapping[str, Mapping[str, str]] = {
    "spacing": {
        "seen": "given tight airy sentences trailing opening",
        "validation": "wide tabbed",
        "held_out": "indented double wrapped narrow joined crlf closing padded",
    },
    "markers": {"seen": "given dash star dot", "validation": "plus chevron", "held_out": "arrow long_dash square ring"},
    "headings": {
        "seen": "given colon markdown brackets",
        "validation": "bare tildes",
        "held_out": "bold banner dashes section",
    },
    "fields": {"seen": "given table json equals", "validation": "arrows", "held_out": "one_line tabs bold columns"},
    "sections": {"seen": "given reversed", "held_out": "rotated"},
    "roles": {"seen": "given in_user in_system"},
}
"""Which values tuning may see, which a recipe is chosen on, and which are held out."""

SEEN_FAMILIES = {**{axis: one["seen"].split() for axis, one in SPLITS.items()}, "option_order": [GIVEN, "reversed"]}
TEXT_VALUES: Mapping[str, Collection[str]] = {axis: " ".join(one.values()).split() for axis, one in SPLITS.items()}
