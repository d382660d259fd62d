import re
from pathlib import Path

import numpy as np
import pytest

from gabor_legion.config import Config, dump_config, load_config, presets
from gabor_legion.config.values import key_types
from gabor_legion.errors import ConfigError

CLEAN = "bank:\n  frequencies: [0.125, 0.25]\n  orientations: [0, 45]\nlegion:\n  epsilon: 0.01\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def from_file(content, *overrides):
        Path("mine.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_config("mine.yaml", overrides)

    return from_file


def test_a_file_changes_only_what_it_gives_and_overrides_come_last(load):
    config = load(CLEAN, "bank.orientations=3", "textons.m = 2")
    assert (config.bank.frequencies, config.bank.angles) == ((0.125, 0.25), (0, 60, 120))
    assert (config.textons.m, config.legion.epsilon) == (2, 0.01)
    assert config.links == Config().links


@pytest.mark.parametrize("content", ["", "# nothing\n", "---\n", "bank:\nlinks: null\n"])
def test_an_empty_file_is_the_default_and_so_is_the_default_preset(load, content):
    assert load(content) == load_config("default") == Config()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("45", "045"),
        CLEAN.replace("0.01", "1e-2"),
        CLEAN.replace("0.01", "'0.01'  # slow"),
        CLEAN.replace("0.125, 0.25", "1/8, .25"),
        CLEAN.replace(" [0, 45]", "\n  - 0\n  - 45.0"),
        "bank.frequencies: [1/8, 1/4]\nbank.orientations: [0, 45]\nlegion: {epsilon: 0.01}",
        '{"bank": {"frequencies": [0.125, 0.25], "orientations": [0, 45]}, "legion.epsilon": 0.01}',
    ],
)
def test_a_file_means_the_same_however_it_is_typed_or_saved(load, content):
    assert load(content) == load(CLEAN)


def test_a_mapping_may_hold_numpy_values(load):
    bank = {"frequencies": np.array([0.125, 0.25]), "orientations": range(0, 90, 45)}
    assert load_config({"bank": bank, "legion": {"epsilon": np.float64(0.01)}}) == load(CLEAN)


@pytest.mark.parametrize("name", presets())
def test_saved_settings_read_back_the_same(load, name):
    config = load_config(name, ["bank.orientations=[7.5]", "textons.m=null", "legion.rho=1e-7"])
    assert load(dump_config(config)) == load_config(config) == config


def test_a_config_saved_by_the_first_release_still_opens():
    config = load_config(Path(__file__).with_name("version-1.yaml"))
    assert (config.textons.m, config.links.threshold, config.legion.engine) == (6, 0.99, "ode")


@pytest.mark.parametrize(
    ("key", "value", "fix"),
    [
        ("bank.frequencies", "8", "For a wavelength of 8 pixels write 1/8"),
        ("bank.frequencies", "[]", "list] of 1 to 64 values"),
        ("bank.orientations", "45", "at most 36, or a [list]"),
        ("bank.orientations", "0, 45", "lists take brackets"),
        ("bank.bandwidth", "1,5", "Decimals take a point"),
        ("bank.bandwidth", "nan", "at least 0.1 and at most 4"),
        ("bank.bandwith", "2", "Did you mean bank.bandwidth?"),
        ("bank.colour", "red", "Under bank write one of: frequencies"),
        ("textons.epsilon", "0.1", "Did you mean legion.epsilon?"),
        ("textons.m", "2.5", "a whole number"),
        ("textons.m", "999", "filters. Write"),
        ("legion.engine", "rk4", "Write event or ode"),
        ("legion.neighbours", "6", "Write 4 or 8"),
        ("legion.gamma", "6.0", "cannot oscillate: an active group would never fall silent"),
        ("legion.stimulus", "-0.1", "above 0"),
        ("legion.w_z", "0.05", "Keep w_z (0.05) above stimulus (0.1)"),
        ("legion.w_t", "2.0", "Keep w_t well above"),
        ("legion.w_t", "5.0", "only the ode engine can follow"),
    ],
)
def test_an_error_names_the_file_the_key_the_value_and_the_fix(load, key, value, fix):
    section, name = key.split(".")
    for origin, arguments in [
        ("mine.yaml", [f"{section}:\n  {name}: {value}"]),
        ("command line", ["", f"{key}={value}"]),
    ]:
        with pytest.raises(ConfigError) as raised:
            load(*arguments)
        message = str(raised.value)
        assert message.startswith(f"{origin}: {key}")
        assert value in message
        assert fix in message


@pytest.mark.parametrize("key", key_types())
def test_every_key_refuses_nonsense_and_says_what_it_takes(load, key):
    for value in "banana", "[[1]]", "{a: 1}", "inf", "-1e9", "1/0":
        with pytest.raises(ConfigError, match=rf"^mine.yaml: {key}.* Write \w+"):
            load(f"{key}: {value}")


@pytest.mark.parametrize(
    ("preset", "setting", "fix"),
    [
        ("default", "bank.bandwidth=0.2 bank.aspect=0.1", "Raise the lowest frequency"),
        ("paper", "legion.step=0.2", "Keep step below"),
        ("paper", "legion.beta=0.5", "Keep beta below"),
        ("paper", "legion.mu=1", "Keep mu below"),
        ("paper", "legion.alpha=1", "Keep alpha below"),
        ("paper", "links.classes=3", "the angle link cannot use it"),
        ("default", "links.threshold=0.9", "the adaptive link cannot use it"),
        ("default", "textons.m", "Write key=value"),
    ],
)
def test_settings_that_do_not_suit_a_preset_are_refused(preset, setting, fix):
    with pytest.raises(ConfigError, match=f"^command line: {setting.split('=')[0]}.*{fix}"):
        load_config(preset, setting.split())


ALIASES = "".join(f"k{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(6))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("textons:\n  m: 2\n  m: 3", "textons.m is given twice, as 2 and 3"),
        ("textons:\n  m:2", "with a space after the colon"),
        ("textons:\n\tm: 2", "line 2 is not valid YAML"),
        ("filters:\n  m: 2", "filters is not a section"),
        ("version: 2", "Upgrade gabor-legion"),
        (b"\x89PNG\r\n", "not UTF-8 text"),
        ("#" * 300_000, "limit of 256 KB"),
        ("[" * 100_000, "limit of 8 levels"),
        ("bank: &loop [*loop]", "limit of 8 levels"),
        ("k0: &a0 1\n" + ALIASES, "limit of 10000 values"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_a_broken_or_endless_file_is_refused_with_its_cause(load, content, cause):
    with pytest.raises(ConfigError, match=f"^mine.yaml: .*{cause}"):
        load(content)


def test_an_unknown_name_lists_the_presets():
    with pytest.raises(ConfigError, match=r"^papr: No such file.*paper, paper-natural"):
        load_config("papr")


def test_the_reference_lists_every_key_with_its_default():
    page = (Path(__file__).parents[2] / "docs/configuration.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+\.\w+)` \| `(.+?)` \|", page, re.MULTILINE)
    assert [key for key, _ in rows] == list(key_types())
    assert load_config(None, [f"{key}={default}" for key, default in rows]) == Config()
    assert all(f"`{name}`" in page for name in presets())
