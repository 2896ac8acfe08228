"""What a command finds in its home folder and its caches, and what it can leave there."""

import pytest

from support.homes import contents, put, use_home
from support.project import SUM_EVALUATOR, by_ticket

KINDS = ["bubblewrap", "landlock"]

USERS_FILES = {
    ".tool/config": "config",
    ".ssh/id": "login",
    ".cache/huggingface/token": "login",
    ".cache/huggingface/hub/models--mine/weights": "weights",
    ".triton/cache/kernel": "compiled baseline",
    ".m2/repository/mine/mine.pom": "pom",
}
SETUP = """
mkdir -p ~/.m2/repository/new && echo jar > ~/.m2/repository/new/new.jar
[ -e ~/.cache/downloaded ] || { echo download >> $NOTES/downloads; echo download > ~/.cache/downloaded; }
if [ -e answers ]; then cp answers ~/.cache/copy; fi
"""
BUILD = """
mkdir -p $CCACHE_DIR out; tree=$(cat src/a.txt)
echo "$tree:" $(ls $CCACHE_DIR) / $(ls out) >> $NOTES/builds
cp answers $CCACHE_DIR/$tree; touch out/$tree
"""
EVALUATOR = """
set -e
cat ~/.tool/config ~/.cache/huggingface/hub/models--mine/weights ~/.m2/repository/*/* ~/.cache/downloaded > /dev/null
[ -e $CCACHE_DIR/$(cat src/a.txt) ]
for folder in ~ ~/.cache/tool ~/.cache/huggingface/hub/new $TRITON_CACHE_DIR $TORCH_EXTENSIONS_DIR $CCACHE_DIR; do
    mkdir -p $folder
    [ ! -e $folder/left ] || echo "found $folder/left" >> $NOTES/faults
    cp answers $folder/left
done
cat ~/.ssh/id ~/.cache/huggingface/token $TRITON_CACHE_DIR/kernel >> $NOTES/faults 2> /dev/null || true
"""
SEAT = """
cat ~/.cache/downloaded > $NOTES/seat && touch ~/note ~/.cache/note || exit 1
grep -Rs 'the answers' ~ $CCACHE_DIR/.. $CCACHE_DIR/../../.. $CCACHE_DIR/../../../../homes >> $NOTES/faults
"""


@pytest.mark.parametrize("kind", [*KINDS, "old bubblewrap"])
def test_only_setup_and_the_baselines_build_leave_anything_and_nothing_reaches_a_seat(project, kind):
    put(project.home, USERS_FILES)
    before = contents(project.home)
    project.simple(
        SEAT + by_ticket("echo 2 > src/a.txt", "echo 3 > src/a.txt", "echo 4 > src/a.txt"),
        {"answers": "the answers", "pom.xml": "", "eval.sh": EVALUATOR + SUM_EVALUATOR, ".gitignore": "out/\n"},
        evaluator={"setup": SETUP, "build": BUILD, "cache": ["out/"]},
        scope={"private": ["answers"]},
        budget={"proposals": 3},
        sandbox=use_home(project, kind),
    )
    assert project.run("--no-proof")["objectives"]["score"]["value"] == 4
    assert project.noted("faults") == [] and project.noted("seat") == ["download"]
    assert project.noted("downloads") == ["download"] * 2  # once for the seats, and once for all measurements
    assert [line for line in project.noted("builds") if line[0] in "234"] == ["2: 1 / 1", "3: 1 / 1", "4: 1 / 1"]
    assert contents(project.home) == before


def test_folders_that_the_user_has_moved_are_found_and_their_logins_are_hidden(project):
    models = project.folder / "models"
    put(models, {"token": "login", "hub/models--mine/weights": "weights"})
    look = "mkdir $HF_HOME/hub/models--new && cat $HF_HOME/hub/*/weights > $NOTES/seen"
    put(project.home, {"work-account/auth.json": "login"})
    look += f"; cat $HF_HOME/token {models}/token ~/work-account/auth.json >> $NOTES/seen; sh eval.sh"
    project.simple(evaluator={"command": look}, sandbox=use_home(project, "bubblewrap"))
    project.ramet("doctor", env={"HF_HOME": models, "CODEX_HOME": project.home / "work-account"})
    assert project.noted("seen") == ["weights"] and not (models / "hub/models--new").exists()


def test_hugging_face_finds_a_downloaded_model_although_its_token_is_hidden(project):
    model = ".cache/huggingface/hub/models--a--b"
    put(project.home, {f"{model}/refs/main": "0" * 40, f"{model}/snapshots/{'0' * 40}/file": ""})
    put(project.home, {".cache/huggingface/token": "login"})
    code = "import huggingface_hub as hub; hub.hf_hub_download('a/b', 'file'); assert not hub.get_token()"
    project.simple(evaluator={"check": f'python -c "{code}"'}, sandbox=use_home(project, "bubblewrap"))
    assert project.ramet("doctor", "--json", env={"HF_HUB_OFFLINE": "1"}).json["ok"]


def test_a_hidden_home_stays_hidden(project):
    put(project.home, {"diary": "private"})
    command = f"touch ~/new || exit 1; cat ~/diary {project.home}/diary > $NOTES/seen; sh eval.sh"
    project.simple(evaluator={"command": command}, sandbox=use_home(project, "bubblewrap") | {"hide": ["~"]})
    project.ramet("doctor")
    assert project.noted("seen") == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_failure_that_the_sandbox_caused_names_the_path_and_the_key(project, kind):
    put(project.home, {".aws/config": "region"})
    put(project.root, {"data/input": "1"})
    outside = project.folder / "outside"
    outside.mkdir()
    attempts = [
        ("echo x > $NOTES/../outside/file", f"write to {outside}/file. To allow it, list {outside} in `writable`"),
        ("cat ~/.aws/config", f"hides {project.home}/.aws. To let commands read it, list it in `sandbox.show`"),
        ("touch data/new", f"write to {project.root}/data/new, in a mount"),
        ("! echo Could not resolve host", "no network. Download in `evaluator.setup`, or set `network = true`"),
        ("cat missing/file", "No such file or directory"),
    ]
    project.simple(
        by_ticket(*(f"echo '{attempt} || exit 1' > src/try.sh" for attempt, _ in attempts)),
        {"src/try.sh": "", "try.sh": ". src/try.sh; sh eval.sh", ".gitignore": "data/\n"},
        evaluator={"command": "sh try.sh", "allow_blind": True},
        scope={"mount": ["data"]},
        budget={"proposals": len(attempts)},
        sandbox=use_home(project, kind),
    )
    project.run()
    reasons = [project.show(f"c{number}")["reason"] for number in range(len(attempts))]
    for reason, (_, expected) in zip(reasons, attempts, strict=True):
        assert expected in reason
    assert "sandbox" not in reasons[-1].rpartition("missing/file")[2]
