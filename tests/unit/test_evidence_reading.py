"""Reading what a command left behind, which may be anything."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vibe_racer.evidence import runners, sources
from vibe_racer.evidence.baseline import compare, fails
from vibe_racer.evidence.runners import findings

JUNIT = """<testsuites><testsuite name="s"><testsuite name="inner">
<testcase classname="Shop" name="good"/><testcase classname="Shop" name="bad"><failure/></testcase>
<testcase classname="Shop" name="raises"><error type="KeyError"/></testcase>
<testcase classname="Shop" name="later"><skipped/></testcase></testsuite></testsuite></testsuites>"""


@pytest.fixture
def read(tmp_path):
    (tmp_path / "results").mkdir()

    def reading(output="", code=1, reports=("*.xml",)):
        places = {"log": tmp_path / "log", "results_dir": tmp_path / "results", "cwd": tmp_path}
        return runners.read("check", code, output, reports=list(reports), **places)

    return reading


def test_junit(tmp_path, read):
    (tmp_path / "a.xml").write_text(JUNIT)
    result = read(code=0)
    assert result.tests == {
        "Shop::good": "passed",
        "Shop::bad": "failed",
        "Shop::raises": "failed",
        "Shop::later": "skipped",
    }
    assert fails(result)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_entities_are_refused(tmp_path, read, encoding):
    text = '<!DOCTYPE x [<!ENTITY a "b">]><testsuite><testcase name="&a;"/></testsuite>'
    (tmp_path / "a.xml").write_text(text, encoding=encoding)
    result = read()
    assert result.tests == {}
    assert "document type" in result.notes[0]


def test_links_and_pipes_are_not_read(tmp_path, read):
    (tmp_path / "real").mkdir()
    (tmp_path / "real/a.xml").write_text(JUNIT)
    (tmp_path / "link.xml").symlink_to("real/a.xml")
    (tmp_path / "folder").symlink_to("real")
    for name in ("pipe.xml", "log", "results/a.jsonl", "results/pytest.xml"):
        os.mkfifo(tmp_path / name)
    patterns = ["*.xml", "folder/*.xml", "", f"../{tmp_path.name}/real/*.xml", f"{tmp_path}/real/*.xml"]
    assert read(reports=patterns).tests == {}
    runners.clear_reports(tmp_path, patterns)
    assert (tmp_path / "real/a.xml").exists()


def test_only_reports_are_cleared(tmp_path):
    (tmp_path / "a.xml").write_text(JUNIT)
    (tmp_path / "pom.xml").write_text("<project/>")
    runners.clear_reports(tmp_path, ["*.xml"])
    assert list(tmp_path.iterdir()) == [tmp_path / "pom.xml"]


def test_names_hold_no_secret_place_or_escape(tmp_path, read):
    token = "ghp_" + "abcdefghijkl" * 3
    record = {
        "file": f"{tmp_path}/a.py",
        "names": [f"t[{token} {tmp_path}/x\x1b[2J\ud800]"],
        "status": "failed",
    }
    (tmp_path / "results/a.jsonl").write_text(f'[1]\n{{"file": 3}}\n{json.dumps(record)}\n{{"fi')
    result = read()
    assert result.tests == {"a.py::t[[masked] x\\x1b[2J?]": "failed"}
    assert result.stopped_early


OUTPUTS = {
    "flake8": ("a.py:{n}:1: F401 'os' unused\n", "Found {count} errors.\n"),
    "mypy": ("a.py:{n}: error: Bad type  [misc]\na.py:{n}: note: See this\n", "Found {count} errors in 1 file\n"),
    "tsc": ("a.ts({n},7): error TS2322: Type 'string' is wrong.\n", ""),
    "eslint": ("{top}/a.js\n  {n}:7  error  'x' is unused  no-unused-vars\n", "✖ {count} problems ({count} errors, 0 warnings)\n"),
    "clippy": ("error: needless return\n --> src/a.rs:{n}:5\n  |\n{n} |  return error;\n", "error: could not compile `a` due to {count} previous errors\n"),
    "prettier": ("[warn] a.js\n", "[warn] Code style issues found in {count} files.\n"),
    "gofmt": ("a.go\n", ""),
    "tap": ("ok {n} - handles errors {count}x\nnot ok {n} - adds # time={n}.5ms\n", "# fail {count}\n"),
    "summary": ("", "12 examples, {count} failures in 0.{count}s\n"),
}  # fmt: skip


@pytest.mark.parametrize("tool", OUTPUTS)
def test_findings_ignore_lines_and_notice_one_more(tmp_path, read, tool):
    each, summary = OUTPUTS[tool]

    def run(*lines):
        text = "".join(each.format(n=n, top=tmp_path, count=len(lines)) for n in lines)
        return read(text + summary.format(count=len(lines)))

    assert not compare(run(10, 200), run(1, 2)).blocks
    assert not compare(run(10), run(1, 2)).blocks
    assert compare(run(1, 2, 3), run(1, 2)).blocks


PIECES = [
    *"(){}[]'\"`/.,;:#\n 1",
    "it",
    "test",
    "expect",
    "func Test",
    "fn",
    "#[test]",
    "const",
    "import",
    "as",
    "=",
    "-->",
    "error",
]
NOISE = st.lists(st.sampled_from(PIECES), max_size=40).map(" ".join)


@given(NOISE, st.sampled_from(["a.js", "a.go", "a.rs", "a.java", "a.py"]))
def test_any_text_can_be_scanned(text, path):
    assert all(test.file == path for test in sources.tests_in(path, text.encode(), []))
    assert findings.extract(text, str, only_located=False) == findings.extract(
        f"\n{text}\n", str, only_located=False
    )


def test_findings_past_the_limit_do_not_depend_on_their_order(monkeypatch):
    monkeypatch.setattr(findings, "MAX_FINDINGS", 4)
    lines = [f"{name}.py:1:1: E501 line too long" for name in "abcdefgh"]
    orders = (lines, lines[3:] + lines[:3])
    first, second = (findings.extract("\n".join(order), str, only_located=False) for order in orders)
    assert first == second and len(first) == 4
