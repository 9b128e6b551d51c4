"""What the forms call things. A key that is not here is shown under its own name, in full view."""

LABELS = {
    "flow": "Steps",
    "show": "Things shown",
    "when": "Only if",
    "correct": "Answer key",
    "screen_out": "Screen out on some answers",
    "min_seconds": "Least time, in seconds",
    "max_seconds": "Time limit, in seconds",
    "confidence": "Ask for confidence",
    "notice": "Show a notice first",
    "feedback": "Give feedback",
    "repeat": "Repeat",
    "scale": "Scale",
    "asset": "File",
    "alt": "Description",
    "within": "Within",
    "url_parameters": "URL parameters",
    "reference": "Reference",
    "analysis": "Planned analyses",
    "measures": "Measures",
    "report": "Sections of the report",
    "coding": "Coding schemes",
    "double": "Share coded twice",
    "not": "Is not",
    "where": "Only where",
}
HELP = {
    "id": "Letters, digits and _. It names the columns of the export.",
    "repeat": "Once for each row of a table or generator, or each level of a within-participant factor.",
}
# What the names in a list of pairs are.
KEY_LABELS = {
    "factors": "Factor",
    "within": "Factor",
    "target": "Condition",
    "ratio": "Condition or level",
    "when": "Factor or id",
    "where": "Column",
    "instance": "Feature",
    "codes": "Outcome",
    "words": "Built-in word",
}
# Keys that few studies need. They are folded away unless they have a value.
RARE = frozenset(
    {
        *("repeat", "help", "button", "layout", "min_seconds", "task_group", "practice", "notice", "feedback"),
        *("screen_out", "fixed", "scale", "omit", "wording", "seed", "direction", "block_size", "stratify_by"),
        *("ratio", "where", "alpha", "not", "below", "above", "at_least", "at_most", "answered", "dropdown"),
        *("exact", "continuity", "tie_correction", "alternative", "groups", "when", "field"),
    }
)
# The editor's pages, with the top-level keys on each. A key that none has is on the first.
SECTIONS = {
    "basics": ("Basics", ("title", "public_title", "language", "direction", "seed")),
    "design": ("Conditions", ("factors", "within", "assignment")),
    "recruitment": ("Recruitment", ("recruitment", "url_parameters")),
    "steps": ("Steps", ("flow",)),
    "quality": ("Data quality", ("quality",)),
    "material": ("Debrief and material", ("debrief", "reference", "texts")),
    "analysis": ("Analysis plan", ("analysis", "measures", "report")),
    "coding": ("Coding schemes", ("coding",)),
    "words": ("Built-in words", ("words",)),
}
# The address is fixed when the study is made, and the format is not the researcher's to choose.
FIXED = ("format", "slug")
