//! The constructs of Python through which a type can travel.

use super::program::{Dialect, Kind, Route};

const HELPERS: &str = "from typing import Protocol, TypeVar
T = TypeVar('T', covariant=True)
class Wrapped(Protocol[T]):
    def unwrap(self) -> T: ...
def take(wrapped: Wrapped[T]) -> T:
    raise ValueError
class Box:
    def __init__(self, held):
        self.held = held
def peek(holder):
    return holder.inner
";

const START: &str = "import dataclasses, enum, sys, typing\nfrom $P import helpers\n";

pub(super) const DIALECT: Dialect = Dialect {
    configs: &[
        ("pyrightconfig.json", r#"{"pythonVersion": "3.12"}"#),
        ("ty.toml", "[environment]\npython-version = '3.12'"),
    ],
    common: &[("__init__.py", ""), ("helpers.py", HELPERS)],
    literals: &["int(1)", "str(1)", "bytes(1)"],
    kinds: &[Kind { extension: "py", start: START, constructs: CONSTRUCTS, routes: ROUTES }],
    probe: ("$n.py", "from $P import helpers\n$i\ndef seen() -> None:\n    shown: None = $x\n"),
};

const CONSTRUCTS: &[(&str, &str)] = &[
    ("$y = $x", "$y"),
    ("$y_a, $y = 1, $x", "$y"),
    ("$y_a = $x\n$y = $y_a\n$y_a = None", "$y"),
    ("($y := $x)", "$y"),
    ("for $y in [$x]:\n    pass", "$y"),
    ("try:\n    $y = $x\nexcept ValueError:\n    $y = None", "$y"),
    ("if typing.TYPE_CHECKING:\n    $y = $x\nelse:\n    $y = None", "$y"),
    ("if sys.version_info >= (3, 9):\n    $y = $x\nelse:\n    $y = None", "$y"),
    ("import contextlib\nwith contextlib.nullcontext($x) as $y:\n    pass", "$y"),
    ("match $x:\n    case $y:\n        pass", "$y"),
    ("$y_a: object = eval('')\nassert isinstance($y_a, type($x))\n$y = $y_a", "$y"),
    ("$y_a: object = eval('')\nif not isinstance($y_a, type($x)):\n    sys.exit()\n$y = $y_a", "$y"),
    ("$y = None\ndef $y_set() -> None:\n    global $y\n    $y = $x", "$y"),
    ("$y = lambda: $x", "$y()"),
    ("def $y():\n    local = $x\n    return local", "$y()"),
    ("def $y():\n    local = $x\n    return str(local)", "$y()"),
    ("class $y_C:\n    a = $x\ndef $y():\n    return $y_C()", "$y().a"),
    ("def $y():\n    class $y_C:\n        a = $x\n    return $y_C()", "$y().a"),
    ("def $y():\n    return helpers.Box($x)", "$y().held"),
    ("def $y(given):\n    return __import__('json').loads(given) or $x", "$y('')"),
    ("def $y(given):\n    return given or $x", "$y(0)"),
    ("def $y(given):\n    return given.get(0, $x)", "$y({0: None})"),
    ("class $y:\n    def fill(self):\n        self.filled = $x\n        return 1", "$y().filled"),
    ("$y = None\ndef $y_set():\n    global $y\n    $y = $x", "$y"),
    ("def $y(given=$x):\n    return given", "$y()"),
    ("def $y():\n    def inner():\n        return $x\n    return [inner() for _ in 'a']", "$y()[0]"),
    ("def $y():\n    yield $x", "next($y())"),
    ("def $y() -> int:\n    shown: None = $x\n    return 1", "$y()"),
    ("class $y_C:\n    a = $x\ndef $y() -> '$y_C':\n    raise ValueError", "$y().a"),
    ("class $y_C:\n    a = $x\n$y = eval('')  # type: $y_C", "$y.a"),
    ("class $y_C:\n    a = $x\ntype $y_T = list[$y_C]\n$y: $y_T = []", "$y[0].a"),
    ("class $y:\n    def __init__(self) -> None:\n        self.kept = $x", "$y().kept"),
    (
        "class $y:\n    def fill(self) -> None:\n        local = $x\n        self.inner = local",
        "helpers.peek($y())",
    ),
    (
        "class $y:\n    def __init__(self) -> None:\n        self.late = lambda: local\n        local = $x",
        "$y().late()",
    ),
    ("class $y:\n    def fill(this, given=$x) -> None:\n        this.given = given", "$y().given"),
    (
        "class $y:\n    @classmethod\n    def fill(cls) -> None:\n        $y.named = cls.named = $x",
        "$y.named",
    ),
    (
        "class $y:\n    def __init__(self) -> None:\n        self.one = $x\n        self.two = [self.one]",
        "$y().two",
    ),
    ("class $y:\n    def __init__(self) -> None:\n        self.last: typing.Final = $x", "$y().last"),
    ("class $y:\n    both = None\n    def fill(self) -> None:\n        self.both = $x", "$y().both"),
    (
        "class $y:\n    def fill(self, given: object) -> None:\n        assert isinstance(given, type($x))\n        self.narrow = given",
        "$y().narrow",
    ),
    (
        "class $y_C:\n    __match_args__ = ('first',)\n    def fill(self) -> None:\n        self.first = $x\n\
         def $y():\n    match $y_C():\n        case $y_C(found):\n            return found",
        "$y()",
    ),
    ("class $y_C:\n    class Inner:\n        a = $x\n$y = typing.cast('$y_C.Inner', 1)", "$y.a"),
    ("class $y:\n    def unwrap(self):\n        return $x", "helpers.take($y())"),
    (
        "class $y:\n    def keys(self):\n        return [$x]\n    def __getitem__(self, key):\n        return 1",
        "dict($y())",
    ),
    ("class $y:\n    def __call__(self):\n        return $x", "$y()()"),
    (
        "class $y:\n    def one(self):\n        return $x\n    def two(self):\n        return self.one()",
        "$y().two()",
    ),
    ("class $y:\n    def one(self):\n        return $x\n    other = one", "$y().other()"),
    ("class $y:\n    @property\n    def shown(self):\n        return $x", "$y().shown"),
    (
        "class $y_B:\n    @classmethod\n    def make(cls):\n        return $x\nclass $y($y_B):\n    pass",
        "$y.make()",
    ),
    (
        "class $y:\n    class Inner:\n        def fill(self) -> None:\n            self.deep = $x",
        "$y.Inner().deep",
    ),
    ("class $y(enum.Enum):\n    A = $x", "$y.A.value"),
    ("def $y_wrap(function):\n    return lambda: $x\n@$y_wrap\ndef $y() -> None:\n    print()", "$y()"),
];

const ROUTES: &[Route] = &[
    Route { import: "from $P.$m import $v as $n", expression: "$n", between: &[] },
    Route { import: "from .$m import *", expression: "$v", between: &[] },
    Route { import: "from . import $m as $n", expression: "$n.$v", between: &[] },
    Route { import: "import $P.$m", expression: "$P.$m.$v", between: &[] },
    Route { import: "import $P.$m as $n", expression: "$n.$v", between: &[] },
    Route { import: "from . import $m\n$n = [$m]", expression: "$n[0].$v", between: &[] },
    Route {
        import: "from .$m_held import held as $n",
        expression: "$n().$m.$v",
        between: &[("$m_held.py", "import $P.$m\ndef held():\n    return $P")],
    },
    Route { import: "def $n():\n    from .$m import $v\n    return $v", expression: "$n()", between: &[] },
    Route {
        import: "from .$m_all import $v as $n",
        expression: "$n",
        between: &[("$m_all/__init__.py", "from ..$m import *")],
    },
    Route {
        import: "from .$v_listed import *",
        expression: "$v",
        between: &[("$v_listed.py", "from .$m import *\n__all__ = ['$v']")],
    },
    Route {
        import: "from .$m_space import deep as $n",
        expression: "$n.$m.$v",
        between: &[("$m_space/deep.py", "from .. import $m")],
    },
    Route {
        import: "from . import $m_implied as $n",
        expression: "$n.sub.$v",
        between: &[
            ("$m_implied/__init__.py", "from .sub import other"),
            ("$m_implied/sub.py", "from ..$m import *\nother = 1"),
        ],
    },
    Route {
        import: "from .$m_starred import *",
        expression: "$m_sub.$v",
        between: &[
            ("$m_starred/__init__.py", "__all__ = ['$m_sub']"),
            ("$m_starred/$m_sub.py", "from ..$m import *"),
        ],
    },
];
