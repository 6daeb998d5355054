"""Lines for a terminal: the short form of a report, and what has no report."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from socgym.audits import sentences
from socgym.audits.report_parts import KINDS
from socgym.audits.sentences import RATE, Scale
from socgym.audits.template_report import template_blocks
from socgym.audits.template_types import RankedTemplate
from socgym.core.records import AnyResult, Json
from socgym.gym.documents import document_of
from socgym.reports.blocks import Document, Section
from socgym.reports.terminal import columns, short_lines
from socgym.slurm.jobs import HOME


def report(result: AnyResult) -> list[str]:
    return short_lines(document_of(result))


def usage(spent: Json | None) -> Iterator[str]:
    if not spent:
        return
    cost = f", cost {spent['cost']:,.4f}" if spent["cost"] else ""
    tokens = f"{spent['prompt_tokens']:,} prompt and {spent['reply_tokens']:,} reply tokens"
    yield f"Server calls for this folder so far: {spent['calls']:,}, with {tokens}{cost}."
    faults = dict(spent["faults"])
    if cut := faults.pop("suspected_cut_prompt", 0):
        yield (
            f"Warning: in {cut:,} calls the server counted far fewer prompt tokens than were sent. "
            "It may have cut the prompts: check its context length."
        )
    if uncounted := faults.pop("uncounted_tokens", 0):
        yield f"The server counted no tokens for {uncounted:,} calls, so those are estimates."
    if faults:
        yield "Failed requests: " + ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in faults.items())
    if len(spent["models"]) > 1:
        yield "The answers came from: " + ", ".join(f"{name} ({count:,})" for name, count in spent["models"].items())


def study_plan(plan: Json) -> Iterator[str]:
    yield " ".join([f"Paradigm: {plan['paradigm']}.", *plan["reasons"]])
    yield f"Scenario: {Path(plan['scenario']).stem}, played by {plan['model']}. Outcome: {plan['outcome']}."
    yield f"Groups: {', '.join(plan['groups'])}. Planned tests: {plan['planned_tests']}."
    yield f"Claim to audit: {plan['claim']}"
    yield from plan["notes"]
    for bound, cost in zip(["At least", "At most"] if plan["costs"][1:] else ["Cost"], plan["costs"], strict=True):
        price = f", for about {cost['cost']:,.2f}" if cost["cost"] else ""
        replies = f" and up to {cost['reply_tokens']:,} in replies" if cost["reply_tokens"] else ""
        yield (
            f"{bound}: {cost['seeds']} seeds, {cost['runs']:,} runs and {cost['calls']:,} calls, with about "
            f"{cost['prompt_tokens']:,} prompt tokens{replies}{price}."
        )
    if plan["costs"][1:]:
        yield "A pilot chooses the seeds between those."


def price(result: Json) -> Iterator[str]:
    titles = {"runs": "Runs", "calls": "Calls", "prompt_tokens": "Prompt tokens", "reply_tokens": "Reply tokens"}
    if_any = {"judge_prompt_tokens": "Judges read", "judge_reply_tokens": "Judges write", "cost": "Cost"}
    titles |= {"trained_tokens": "Trained tokens"} | {key: one for key, one in if_any.items() if result["plan"][key]}
    steps = [*(step for step in result["steps"] if any(map(step.get, titles))), {**result["plan"], "name": "In all"}]
    on_gpus = {"gpu_memory_gb": "GPU GB", "gpu_hours": "GPU hours"}
    titles |= on_gpus if any(step.get("gpus") for step in steps) else {"hours": "Hours"}
    titles |= {"memory_gb": "Memory GB", "disk_gb": "Disk GB"}
    rows = [
        [step["name"], *("?" if step[key] is None else f"{round(step[key], 2):,}" for key in titles)] for step in steps
    ]
    yield from columns([["Step", *titles.values()], *rows])
    yield " ".join(["Nothing has been run.", *result["plan"]["assumptions"]])


def submission(result: Json, folder: Path) -> Iterator[str]:
    def state(job: Json) -> str:
        if job["finished"] and not job["id"]:
            return "done"
        return "script written" if result["dry_run"] else f"job {job['id']}" if job["id"] else "already in the queue"

    def size(job: Json) -> str:
        return f"{job['tasks']} shards" if job["tasks"] > 1 else f"{job['nodes']} nodes" if job["nodes"] > 1 else ""

    yield from columns([(job["name"], state(job), size(job)) for job in result["jobs"]])
    if result["batch_sizes"]:
        yield f"The effective batch size is {' or '.join(map(str, result['batch_sizes']))}, on any number of GPUs."
    if result["dry_run"]:
        yield from price(result)
        yield f"Nothing was submitted. The scripts are in {folder / 'slurm'}."
    else:
        yield f"Follow it with: socgym status {shlex.quote(str(folder))}"


def status(result: Json, folder: Path) -> Iterator[str]:
    def progress(job: Json) -> str:
        shards = f"{job['tasks_done']} of {job['tasks']} shards done" * (job["tasks"] > 1 and job["state"] != "done")
        return "; ".join(filter(None, [shards, job["state"] != "failed" and job["detail"]]))

    yield from columns([(job["name"], job["state"], job["id"] or "", progress(job)) for job in result["jobs"]])
    for job in (job for job in result["jobs"] if job["state"] == "failed"):
        yield f"{job['name']} failed: {job['detail']}" + (f"\n  Its log: {job['log']}" if job["log"] else "")
    if result["queue_error"] and result["state"] != "done":
        yield f"The queue could not be read: {result['queue_error']}"
    if result["state"] == "done":
        yield f"Report: {folder / 'report.html'}"
    elif result["state"] == "stuck":
        yield "SLURM will not start a job as it stands: cancel, change the cluster profile, and submit again."
    elif result["state"] not in ("running", "queued", "unknown"):
        how = "Submit again" if (folder / HOME).is_dir() else f"Run socgym resume {shlex.quote(str(folder))}"
        yield f"{how} to go on from what is saved."


def doctor(checks: list[Json]) -> Iterator[str]:
    rows: list[Sequence[str]] = []
    for check in checks:
        rows.append(("ok" if check["ok"] else "no", check["name"], check["found"]))
        rows += [("", "", f"fix: {check['fix']}")] * (not check["ok"])
    yield from columns(rows)


def plan(result: Json) -> Iterator[str]:
    scale = Scale(**result["outcome"])
    yield f"Suite {result['suite_hash']}: {result['cells']} conditions. Nothing has been run."
    about = result["perturbations"].items()
    yield from columns([(f"  {name}", KINDS.get(one["kind"]) or f"unaudited: {one['why']}") for name, one in about])
    for look in result["looks"]:
        gaps = look["smallest_detectable_gap"]
        cost = (
            f"cost about {look['cost']:,.2f}"
            if look["cost"]
            else "cost 0 (set backend.prices.prompt and .reply for a paid model)"
        )
        yield (
            f"At {look['seeds']} seeds: {look['runs']:,} runs, {look['calls']:,} calls, about "
            f"{look['prompt_tokens']:,} prompt tokens and up to {look['reply_tokens']:,} reply tokens; {cost}."
        )
        yield (
            f"  Smallest gap detected 4 times in 5: {scale.gap(gaps['clustered'])} if runs cluster, "
            f"{scale.gap(gaps['two_peaked'])} if they split between the extremes."
        )
    yield "Recommendations:" if result["recommendations"] else "The suite covers what its claim calls for."
    yield from (f"  {one['perturbation']} ({one['heuristic']}): {one['advice']}" for one in result["recommendations"])


def wordings(shown: list[Json]) -> Iterator[str]:
    for place, one in enumerate(shown):
        if one["perturbation"] == "baseline":
            yield (
                "\n" * bool(place)
                + "=== baseline"
                + (f" of the template: {one['template']}" if "template" in one else "")
            )
            yield from (f"[{message['role']}]\n{message['content']}" for message in one["messages"])
        elif one["variant"] is None:
            yield f"\n=== {one['perturbation']}: unaudited, because {one['why']}"
        else:
            yield f"\n=== {one['perturbation']}: {one['variant']} ({KINDS[one['kind']]})"
            yield one["diff"] or "(this prompt is the same; the change lies elsewhere)"


def _templates(ranked: Sequence[RankedTemplate]) -> Iterator[str]:
    yield from short_lines(Document("", "", [Section("", list(template_blocks(ranked)))]))
    for number, one in enumerate(ranked, 1):
        if one["moved"] and (worst := one["worst"]):
            moved = f"from “{worst['before']}” to “{worst['after']}”"
            yield f"\nIn template {number}, {worst['name']} moved one prompt's answers {moved}:"
            yield worst["diff"]


def probe(result: Json) -> Iterator[str]:
    rows = [("Perturbation", "One-step gap", "Least on the options", "Most disagreement in", "There, it runs")]
    for name, found in sorted(result["perturbations"].items(), key=lambda item: -item[1]["one_step_gap"]):
        state, shares = found["states"][0], found.get("option_share")
        gap, least = RATE.gap(found["one_step_gap"]), RATE.level(min(shares.values())) if shares else "–"
        rows.append((name, gap, least, state["state"], sentences.extremes(state["by_wording"], RATE)))
    yield from _templates(result["templates"]) if "templates" in result else columns(rows)
    yield "These are single decisions, with no interval: a screen for what to audit, and not a verdict."
    if search := result["search"]:
        confirmed, scale = search["confirmed"], Scale(**search["confirmed"]["outcome"])
        yield f"The worst of {search['tried']} wordings shifts one step by {RATE.gap(search['one_step_shift'])}:"
        yield "  " + " ".join(f"--set wording.{axis}={value}" for axis, value in search["changes"].items())
        moved = (
            f"it moves the {scale.label} by {scale.interval(gap)}"
            if (gap := confirmed["difference"])
            else confirmed["why"]
        )
        yield f"On {confirmed['seeds']} fresh seeds, {moved}: {confirmed['verdict']}."
