import pytest

import seem_cli


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    def run(*argv, status=0):
        code, printed = seem_cli.main(argv), capsys.readouterr()
        assert code == status, printed.err
        return printed

    return run


@pytest.fixture
def refused(run):
    def refused(*argv, saying):
        out, err = run(*argv, status=2)
        assert not out and err.count("seem: error: ") == 1
        assert all(words in err.splitlines()[-1] for words in saying), err

    return refused
