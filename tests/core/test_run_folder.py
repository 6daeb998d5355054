import errno
import json
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from socgym.core.errors import SocgymError
from socgym.core.records import RecordLog, read_records
from socgym.core.stage import open_stage, read_finished

RECORDS = st.lists(st.dictionaries(st.text(max_size=5), st.text() | st.integers() | st.none(), max_size=3), max_size=6)


@given(RECORDS, st.floats(0, 1))
def test_a_log_cut_at_any_byte_keeps_its_whole_lines_and_can_go_on(tmp_path_factory, written, share):
    path = tmp_path_factory.mktemp("log") / "log.jsonl"
    with RecordLog(path) as log:
        for record in written:
            log.append(record)
    cut = path.read_bytes()[: round(share * path.stat().st_size)]
    path.write_bytes(cut)
    survivors = written[: cut.count(b"\n")]
    assert list(read_records(path)) == survivors
    with RecordLog(path) as log:
        log.append({"next": 1})
    assert list(read_records(path)) == [*survivors, {"next": 1}]


def test_damage_before_the_last_line_is_an_error(tmp_path):
    (tmp_path / "log").write_text('{"a":1}\n{"a":\n{"a":3}\n')
    with pytest.raises(SocgymError, match="damaged at line 2"):
        list(read_records(tmp_path / "log"))


def finish(folder, config, kind="simulate", **options):
    with open_stage(folder, kind, config, **options) as stage:
        return stage.result() or stage.finish({"made_with": config})


@given(st.integers(1, 5), st.integers(1, 5), st.sampled_from("ab"), st.sampled_from("ab"))
def test_a_folder_takes_only_more_seeds_or_other_resources(tmp_path_factory, first, second, model, device):
    folder, options = tmp_path_factory.mktemp("stage"), {"may_grow": ["seeds"], "may_change": ["backend"]}
    original = {"seeds": first, "model": "a", "backend": {"device": "a"}}
    changed = {"seeds": second, "model": model, "backend": {"device": device}}
    finish(folder, original, **options)
    if second >= first and model == "a":
        assert finish(folder, changed, **options) == {"made_with": changed}
    else:
        with pytest.raises(SocgymError, match='model is "a" there and "b" here' if model == "b" else "seeds is"):
            finish(folder, changed, **options)
        assert read_finished(folder, "simulate") == (original, {"made_with": original})


def test_a_folder_with_no_results_may_be_used_with_another_config(tmp_path):
    with open_stage(tmp_path, "simulate", {"typo": 1}):
        pass
    assert finish(tmp_path, {"mended": 1}) == {"made_with": {"mended": 1}}


def test_other_peoples_files_and_other_stages_are_left_alone(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/report.html").write_text("my thesis")
    with pytest.raises(SocgymError, match="did not write"):
        finish(tmp_path / "mine", {})
    finish(tmp_path / "run", {})
    with pytest.raises(SocgymError, match="another experiment"):
        finish(tmp_path / "run", {}, kind="audit")


def test_a_second_command_on_one_folder_is_turned_away(tmp_path):
    with open_stage(tmp_path, "simulate", {}), pytest.raises(SocgymError, match="another socgym command"):
        finish(tmp_path, {})


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"format": 2, "stage": "simulate", "config": {}}))
    with pytest.raises(SocgymError, match="has format 2"):
        finish(tmp_path, {})


@pytest.mark.parametrize("error", [OSError(errno.EDQUOT, "quota"), RuntimeError("I/O error: No space left on device")])
def test_a_full_disk_is_named_whichever_library_meets_it(tmp_path, error):
    with pytest.raises(SocgymError, match="disk is full"), open_stage(tmp_path, "train", {}):
        raise error


@given(st.lists(st.lists(st.text(max_size=80), max_size=12), max_size=4))
def test_a_long_log_is_compressed_in_parts_and_reads_back_whole(tmp_path_factory, sittings):
    path = tmp_path_factory.mktemp("log") / "calls.jsonl"
    with mock.patch("socgym.core.records.PART_BYTES", 100):
        for texts in sittings:
            with RecordLog(path) as log:
                for text in texts:
                    log.append({"text": text})
            assert path.stat().st_size < 100
    assert [record["text"] for record in read_records(path)] == [text for texts in sittings for text in texts]


def test_a_kill_between_renaming_and_compressing_loses_nothing_and_a_missing_part_is_noticed(tmp_path):
    path, parts = tmp_path / "calls.jsonl", tmp_path / "calls.parts"
    parts.mkdir()
    for number in (1, 2):
        (parts / f"00000{number}.jsonl").write_text(f'{{"n": {number}}}\n')
    assert list(read_records(path)) == [{"n": 1}, {"n": 2}]
    with RecordLog(path) as log:
        log.append({"n": 3})
    assert [record["n"] for record in read_records(path)] == [1, 2, 3]
    (parts / "000001.jsonl.gz").unlink()
    with pytest.raises(SocgymError, match=r"000001\.jsonl\.gz is missing"):
        list(read_records(path))
