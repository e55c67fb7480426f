import pytest

from sources.parsing import ParseError, parse


@pytest.fixture
def read(tmp_path):
    """Parse bytes, or text saved as UTF-8, under a file name."""

    def read(content, name="paper.pdf", **options):
        path = tmp_path / "stored"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return parse(path, name, **options)

    return read


@pytest.fixture
def refusal(read):
    def refusal(*args, **options):
        with pytest.raises(ParseError) as caught:
            read(*args, **options)
        assert str(caught.value).endswith(".")
        return caught.value.code

    return refusal
