import pytest

from corpora.reading import lines
from corpora.reading.lines import read_lines
from corpora.support.errors import InputError


def read(tmp_path, content, encoding="utf-8"):
    (tmp_path / "text").write_bytes(content)
    return [line for _, line in read_lines(tmp_path / "text", encoding)]


@pytest.mark.parametrize("block_bytes", [1, 2, 3, 1000])
def test_bom_crlf_and_no_final_newline_change_nothing(tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(lines, "_BLOCK_BYTES", block_bytes)
    (tmp_path / "text").write_bytes("\ufeffház\r\n\r\nಕ ő".encode())
    assert list(read_lines(tmp_path / "text")) == [(1, "ház"), (2, ""), (3, "ಕ ő")]


def test_only_lf_ends_a_line(tmp_path):
    line = "a\u2029b\x85c\x0cd\re"
    assert read(tmp_path, f"{line}\n".encode()) == [line]


@pytest.mark.parametrize("encoding", ["latin2", "utf-16"])
def test_another_encoding_is_read_only_if_named(tmp_path, encoding):
    content = "őz\n".encode(encoding)
    assert read(tmp_path, content, encoding) == ["őz"]
    with pytest.raises(InputError, match=r"line 1: not UTF-8 text.*`encoding`"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a\nb\nh\xe1z\n", "line 3: not UTF-8"),
        (b"a\nh\xc3", "line 2: not UTF-8"),
        (b"a\nb\0\n", "line 2: .*NUL"),
        (b"a\rb\r", "line 1: lines end in CR alone"),
        (b"a\n" + b"b\r\r" * 20 + b"\n", "line 2: lines end in CR alone"),
    ],
)
def test_what_is_not_text_is_refused_with_its_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize("encoding", ["klingon", "zlib", "rot13"])
def test_an_unknown_encoding_is_refused(tmp_path, encoding):
    with pytest.raises(InputError, match="unknown encoding"):
        read(tmp_path, b"a\n", encoding)


def test_a_line_over_the_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 2: the line is longer than 50,000,000"):
        read(tmp_path, b"a\n" + b"b" * (lines.MAX_LINE_CHARACTERS + 1))
