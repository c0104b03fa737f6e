//! What is declared, and how far an edit reaches. In a source, `«old¦new»` is the edit.

use super::Python;
use crate::python::libraries::{Installed, Known};
use crate::syntax::{Grain, testing};

fn reach(files: &[(&str, &str)]) -> String {
    testing::reach(&Python, &Known::default(), Grain::Declaration, files)
}

/// Under Python 3.11, with one installed module of this text.
fn reach_beside(library: &str, files: &[(&str, &str)]) -> String {
    let mut installed = Installed::empty(1);
    installed.add(library);
    let known = Known { installed: Some(installed.into()), version: Some(11) };
    testing::reach(&Python, &known, Grain::Declaration, files)
}

fn assert_each(name: &str, expected: &str, edits: &[&str]) {
    testing::assert_each_reaches(expected, edits, |edit| {
        reach(&[(name, edit), ("user.py", "import lib\nshow(lib)"), ("other.py", "import os")])
    });
}

#[test]
fn edits_that_no_other_file_sees() {
    assert_each(
        "lib.py",
        "lib.py",
        &[
            "«¦# note\n»a = 1«¦  # one»\n",
            "«¦# note\n»",
            "def f(a):\n«¦    # note\n»    return a\n«¦    # more\n\n»b = 1\n",
            "def f(a):\n    '''«Old¦New».'''\n    return g(«¦\n        »a)\n",
            "def f(a):\n«  ¦    »return a\n",
            "a = 1 + «¦\\\n    »2\n",
            "def f(a: int) -> int:\n    «return 1¦b = a\n    return b»\n",
            "class A:\n    @property\n    def m(self) -> int:\n        «¦self.items[0] = 1\n        »return self.x\n",
            "def f() -> Iterator[int]:\n    yield «1¦2»\n",
        ],
    );
}

#[test]
fn edits_that_importers_see() {
    let method = |body: &str| format!("class A:\n    def m(self) -> None:\n        {body}\n");
    let methods = [
        "self.litres = «40¦'full'»",
        "x = «40¦'full'»\n        self.litres = x",
        "(a, self.b) = «1¦''», «1¦''»",
        "for self.a in «[1]¦['']»: pass",
        "with «a¦b» as self.a: pass",
        "A.count = «1¦''»",
        "«...¦print()»",
        "«raise NotImplementedError¦print()»",
    ]
    .map(method);
    assert_each("lib.py", "lib.py user.py", &methods.each_ref().map(String::as_str));
    assert_each(
        "lib.py",
        "lib.py user.py",
        &[
            "def f(a: int):\n    return «1¦''»\n",
            "def f() -> None:\n    global a\n    a = «1¦''»\n",
            "def f():\n    a = 1\n    def g() -> None:\n        nonlocal a\n        a = «1¦''»\n    return a\n",
            "async def f() -> AsyncIterator[int]:\n    «print()¦yield 1»\n",
            "async def f() -> AsyncIterator[int]:\n    «lambda: ¦»(yield 1)\n",
            "a = []  # type: list[«int¦str»]\n",
            "def f() -> None:\n«¦    # pyright: strictListInference=true\n»    print()\n",
            "«¦@cache\n»def f() -> None:\n    print()\n",
            "__all__ = ['«a¦b»']\n",
            "class A:\n    a = 1\n«    ¦»b = 2\n",
            "def f() -> None:\n    if a:\n        print()\n«    ¦  »b = 2\n",
            "a =« ¦\n»b\n",
            "a = '\\n« ¦  »'\n",
            "def f() -> None:\n    print(«)¦»\n",
        ],
    );
}

#[test]
fn imports_are_followed_in_every_spelling() {
    let reaches = |changed: &str, import: &str| {
        let mut files = vec![("src/pkg/sub/user.py", import), ("far.py", "from pkg.sub.user import x")];
        let others = ["src/pkg/__init__.py", "src/pkg/lib.py", "src/pkg/calm.py", "src/pkg/json.py"];
        files.extend(others.into_iter().filter(|path| *path != changed).map(|path| (path, "")));
        files.push((changed, "n = «1¦''»"));
        testing::reach(&Python, &Known::default(), Grain::File, &files).contains("far.py")
    };
    for import in [
        "import pkg.lib as l",
        "from pkg import (calm, lib as l)",
        "from pkg import *",
        "from .. import lib",
        "from .. import *",
        "from ..lib import n",
        "import lib",
        "def f() -> None:\n    from pkg.lib import n",
        "def broken(:",
        "lib = importlib.import_module('pkg.lib')",
    ] {
        assert!(reaches("src/pkg/lib.py", import), "{import}");
    }
    assert!(reaches("src/pkg/__init__.py", ""));
    for import in ["import pkg.calm", "from .. import calm", "import requests", "import os"] {
        assert!(!reaches("src/pkg/lib.py", import), "{import}");
    }
}

#[test]
fn files_that_come_go_or_stand_in_for_others() {
    let rest = [("pkg/__init__.py", ""), ("user.py", "from pkg import new"), ("calm.py", "import os")];
    let with = |file| reach(&[rest[0], rest[1], rest[2], file]);
    assert_eq!(with(("pkg/new.py", "«absent¦»")), "pkg/new.py user.py");
    assert_eq!(with(("pkg/sub/__init__.py", "«absent¦»")), "pkg/sub/__init__.py");
    assert_eq!(with(("pkg/new/deep.py", "«absent¦»")), "pkg/new/deep.py user.py");
    assert_eq!(with(("pkg.py", "«absent¦»")), "everything");
    assert_eq!(with(("requests.py", "«absent¦»")), "everything");
    for path in [
        "__builtins__.pyi",
        "typings/builtins.pyi",
        "types.py",
        "json/__init__.py",
        "typings/motor/__init__.pyi",
        "motor-stubs/speed.pyi",
        "motor.pyi",
    ] {
        assert_eq!(with((path, "n: «int¦str»")), "everything", "{path}");
    }
    assert_eq!(with(("pkg/os.py", "n: «int¦str»")), "pkg/os.py");
    let library = [("pyproject.toml", ""), ("lib.py", "n = «1¦''»"), ("user.py", "import plugin"), rest[2]];
    assert_eq!(reach(&library), "lib.py user.py");
    for namesake in ["plugin/data.py", "app/plugin/__init__.py"] {
        assert_eq!(reach(&[&library[..], &[(namesake, "")]].concat()), "lib.py user.py", "{namesake}");
    }
    assert_eq!(reach(&[&library[..], &[("src/plugin/__init__.py", "")]].concat()), "lib.py");
    assert_eq!(with(("pkg/native.pyi", "n: «int¦str»")), "pkg/native.pyi");
    let spread = [("one/space/lib.py", "n = «1¦''»"), ("two/space/user.py", "from .lib import n")];
    assert_eq!(reach(&spread), "one/space/lib.py two/space/user.py");
}

#[test]
fn a_changed_member_reaches_those_who_name_it_unless_something_demands_it() {
    let with = |member: &str, library: &str| {
        let lib = format!("class Tank:\n    def {member}(self) -> «int¦str»: ...\ndef make() -> Tank: ...");
        let user = format!("from lib import make\ndef f() -> None:\n    make().{member}()");
        let files = [
            ("lib.py", &*lib),
            ("user.py", &user),
            ("holder.py", "from lib import make"),
            ("stranger.py", &user[21..]),
        ];
        reach_beside(library, &files)
    };
    assert_eq!(with("litres", ""), "lib.py user.py");
    for (member, library) in
        [("keys", ""), ("__len__", ""), ("litres", "class P(Protocol):\n    def litres(self): ...")]
    {
        assert_eq!(with(member, library), "holder.py lib.py user.py", "{member}");
    }
}

#[test]
fn an_assigned_member_follows_only_what_its_type_can_come_from() {
    let reaches = |method: &str| {
        let tank = format!("from lib import size\nclass Tank:\n    def fill{method}");
        let user = "from tank import Tank\ndef f() -> None:\n    Tank().litres";
        reach_beside("", &[("lib.py", "size = «1¦''»"), ("tank.py", &tank), ("user.py", user)])
            .contains("user.py")
    };
    assert!(reaches("(self) -> None: self.litres = size"));
    assert!(reaches("(self, given=size) -> None: self.litres = given"));
    assert!(reaches("(self) -> None: self.litres = lambda: late; late = size"));
    assert!(!reaches("(self, size: int) -> None: self.litres = size"));
    assert!(!reaches("(self, other) -> None: other.litres = size"));
    assert!(!reaches("(self) -> None: self.litres = size\n    litres: int"));
    assert!(!reaches("(self) -> None: self.litres = 1; self.other = size"));
}

#[test]
fn a_module_that_is_held_as_a_value_passes_on_only_names_that_something_spells() {
    let with = |member: &str| {
        let user = format!("from holder import held\nseen = held.{member}");
        let lib = "one = 1\ntwo = «1¦''»";
        reach_beside("", &[("lib.py", lib), ("holder.py", "import lib\nheld = [lib][0]"), ("user.py", &user)])
    };
    assert_eq!(["one", "two"].map(with), ["lib.py", "holder.py lib.py user.py"]);
}

#[test]
fn only_a_package_that_imports_the_project_passes_its_changes_on() {
    let files = [
        ("pyproject.toml", ""),
        ("lib.py", "n = «1¦''»"),
        ("user.py", "import plugin"),
        ("new.py", "«absent¦»"),
    ];
    assert_eq!(reach_beside("import os, other", &files), "lib.py new.py");
    assert_eq!(reach_beside("import os, lib.deep", &files), "lib.py new.py user.py");
    assert_eq!(reach_beside("from new import a", &files), "everything");
}

#[test]
fn a_branch_for_another_version_counts_for_nothing() {
    let with = |minor: u8| {
        let lib = format!(
            "import sys\n«if sys.version_info >= (3, {minor}):\n    from a import A\nelse:\n    from b import A¦from a import A»"
        );
        reach_beside("", &[("lib.py", &lib), ("user.py", "from lib import A")])
    };
    assert_eq!([11, 12].map(with), ["lib.py", "lib.py user.py"]);
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let nested = |open: &str, close: &str| format!("{}«1¦2»{}", open.repeat(20_000), close.repeat(20_000));
    assert_each("lib.py", "lib.py user.py", &[&format!("a = {}", nested("[\n", "]\n"))]);
}

#[test]
fn declarations() {
    let text = "LIMIT: int = 3\nif WINDOWS:\n    a, b = 1, 2\n@cache\nasync def tide_at(\n    hour: int,  # local\n) -> float:\n    local = 1
class Tank(Base):\n    kind = 'oil'\n    def __init__(self):\n        self.litres = 40\ntype Pair[T] = tuple[T, T]\n";
    assert_eq!(
        testing::listing(&Python, "a.py", text),
        [
            "-- LIMIT | LIMIT: int",
            "-- a | a",
            "-- b | b",
            "fn tide_at | tide_at(hour: int) -> float",
            "-- Tank | class Tank(Base)",
            "-- Tank.kind | kind = 'oil'",
            "fn Tank.__init__ | __init__(self)",
            "-- Tank.litres | litres = 40",
            "-- Pair | type Pair[T] = tuple[T, T]",
        ]
    );
}
