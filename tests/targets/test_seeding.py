"""Seeds are found in every language, and a change of seed is told from any other change."""

import pytest

from ramet.targets.seeding import differs_only_in_seeds, seedings
from ramet.targets.source import Source

# Each has the seed 41, and the other number 99.
SEEDED = [
    ("a.py", "import random\nrandom.seed(41)\nn = 99\n"),
    ("a.py", "rng = np.random.default_rng(seed=41)\nn = 99\n"),
    ("a.py", "def f():\n    torch.manual_seed(41)\n    return 99\n"),
    ("a.py", "model = Forest(trees=99, random_state=41)\n"),
    ("a.py", "LUCKY = 41\nrng = random.Random(LUCKY)\nn = 99\n"),
    ("a.py", "def run(n=99, seed: int = 41):\n    pass\n"),
    ("a.py", "parser.add_argument('--seed', type=int, default=41)\nparser.add_argument('--n', default=99)\n"),
    ("a.py", "settings = {'seed': 41, 'speed': 99}\n"),
    ("a.js", "const rng = seedrandom('41');\nconst n = 99;\n"),
    ("a.ts", "const baseSeed: number = 41;\nconst n = 99;\n"),
    ("a.go", "package a\nfunc f() int {\n\tr := rand.New(rand.NewSource(41))\n\treturn r.Intn(99)\n}\n"),
    ("a.go", "package a\nconst seed = 41\nconst n = 99\n"),
    ("a.rs", "fn f() { let mut rng = StdRng::seed_from_u64(41u64); let n = 99; }\n"),
    ("a.rs", "const SEED: u64 = 41;\nconst N: u64 = 99;\n"),
    ("a.c", "int main(void) { srand(41); return 99; }\n"),
    ("a.c", "#define SEED 41\n#define N 99\n"),
    ("a.cpp", "int f() { std::mt19937 rng(41); return 99; }\n"),
    ("a.cpp", "int f() { std::mt19937_64 rng{41}; return 99; }\n"),
    ("A.java", "class A { int f() { return new java.util.Random(41L).nextInt(99); } }\n"),
    ("a.yaml", "seed: 41\nsteps: 99\n"),
    ("a.json", '{"random_seed": 41, "steps": 99}\n'),
    ("a.sh", "./train --seed 41 --steps 99\n"),
]


@pytest.mark.parametrize(("path", "text"), SEEDED)
def test_a_fixed_seed_is_found_and_only_a_change_to_it_alone_counts_as_one(path, text):
    source = Source(path, text)
    assert any(seeding.is_fixed for seeding in seedings(source))
    reseeded = text.replace("41", "7")
    assert differs_only_in_seeds(source, Source(path, reseeded))
    assert not differs_only_in_seeds(source, Source(path, text.replace("99", "98")))
    assert not differs_only_in_seeds(source, Source(path, reseeded.replace("99", "98")))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "random.seed(int(os.environ.get('RAMET_SEED', 0)))\n"),
        ("a.py", "seed = int(os.environ['RAMET_SEED'])\nrng = random.Random(seed)\n"),
        ("a.py", "random.seed()\n# random.seed(1)\nif seed == 1:\n    seeded = 2\n"),
        ("a.c", 'int main(void) { srand(atoi(getenv("RAMET_SEED"))); srand(time(0)); }\n'),
        ("a.js", "const rng = seedrandom(process.env.RAMET_SEED);\n"),
    ],
)
def test_a_seed_from_outside_is_not_fixed(path, text):
    assert not any(seeding.is_fixed for seeding in seedings(Source(path, text)))


@pytest.mark.parametrize(
    ("before", "after", "is_only_a_seed"),
    [
        (
            "def f():\n    return g()\n",
            'import random\ndef f():\n    """Luck."""\n    random.seed(3)\n    return g()\n',
            True,
        ),
        ("m = Forest(9)\n", "m = Forest(9, random_state=3)\n", True),
        ("r = random.Random()\n", "r = random.Random(3)\n", True),
        ("random.seed(1)\n", "lucky = 2\nrandom.seed(lucky)\n", True),
        ("random.seed(time.time())\n", "random.seed(2)\n", True),
        ("db.seed([slow(row) for row in rows])\n", "db.seed(fast(rows))\n", False),
        ("seed = pick(points)\n", "seed = points[0]\n", False),
        ("random.seed(1)\nx = f()\n", "random.seed(1)\nx = g()\n", False),
        ("for x in xs:\n    random.seed(x)\n    f()\n", "for x in xs:\n    random.seed(x)\nf()\n", False),
    ],
)
def test_adding_a_seed_counts_and_real_changes_near_one_do_not(before, after, is_only_a_seed):
    assert differs_only_in_seeds(Source("a.py", before), Source("a.py", after)) == is_only_a_seed
