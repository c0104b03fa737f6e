//! One small program in each language, with non-ASCII text.

use lspsteer_testkit::project::Project;
use lspsteer_testkit::tools::Tool;

use crate::{TSCONFIG, project};

/// `library` declares `Berth`, its method `fee`, and `locate`. In `user`, `clearance` calls both.
pub(crate) struct Program {
    pub(crate) configs: &'static [(&'static str, &'static str)],
    pub(crate) library: (&'static str, &'static str),
    pub(crate) user: (&'static str, &'static str),
}

pub(crate) const TYPESCRIPT: Program = Program {
    configs: &[TSCONFIG],
    library: (
        "berth.ts",
        "export interface Priced {\n  fee(nights: number): number;\n}\n\
         export class Berth implements Priced {\n  depth = 3;\n  fee(nights: number): number {\n    return nights;\n  }\n}\n\
         /** Trouve le poste à quai. */\n\
         export function locate(port: string, size: number): Berth {\n  return new Berth();\n}\n\
         export const tide = 2;\n",
    ),
    user: (
        "port.ts",
        "import { locate } from \"./berth\";\n\
         export function clearance(): number {\n  const [größe, berth] = [\"🍜\".length, locate(\"é\", 2)];\n  return berth.fee(größe);\n}\n",
    ),
};

pub(crate) const PYTHON: Program = Program {
    configs: &[("pyrightconfig.json", "{}")],
    library: (
        "berth.py",
        "class Berth:\n    depth: int = 3\n\n    def fee(self, nights: int) -> int:\n        return nights\n\n\n\
         def locate(port: str, size: int) -> Berth:\n    \"\"\"Trouve le poste à quai.\"\"\"\n    return Berth()\n",
    ),
    user: (
        "port.py",
        "from berth import locate\n\
         def clearance() -> int:\n    größe, berth = len(\"🍜\"), locate(\"é\", 2)\n    return berth.fee(größe)\n",
    ),
};

pub(crate) const GO: Program = Program {
    configs: &[("go.mod", "module harbor\n\ngo 1.22\n")],
    library: (
        "berth.go",
        "package harbor\n\ntype Priced interface {\n\tfee(nights int) int\n}\n\ntype Berth struct {\n\tdepth int\n}\n\n\
         func (b Berth) fee(nights int) int {\n\treturn nights\n}\n\n\
         // Trouve le poste à quai.\nfunc locate(port string, size int) Berth {\n\treturn Berth{}\n}\n",
    ),
    user: (
        "port.go",
        "package harbor\n\
         func clearance() int {\n\tgröße, berth := len(\"🍜\"), locate(\"é\", 2)\n\treturn berth.fee(größe)\n}\n",
    ),
};

pub(crate) const RUST: Program = Program {
    configs: &[
        ("Cargo.toml", "[package]\nname = \"harbor\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
        ("Cargo.lock", "version = 4\n\n[[package]]\nname = \"harbor\"\nversion = \"0.1.0\"\n"),
        ("src/lib.rs", "pub mod berth;\npub mod port;\n"),
    ],
    library: (
        "src/berth.rs",
        "pub trait Priced {}\n\npub struct Berth {\n    pub depth: usize,\n}\n\nimpl Priced for Berth {}\n\n\
         impl Berth {\n    pub fn fee(&self, nights: usize) -> usize {\n        nights\n    }\n}\n\n\
         /// Trouve le poste à quai.\npub fn locate(port: &str, size: usize) -> Berth {\n    Berth { depth: port.len() + size }\n}\n\n\
         pub fn tide() {}\n",
    ),
    user: (
        "src/port.rs",
        "use crate::berth::locate;\n\
         pub fn clearance() -> usize {\n    let (größe, berth) = (\"🍜\".len(), locate(\"é\", 2));\n    berth.fee(größe)\n}\n",
    ),
};

impl Program {
    pub(crate) fn project(&self, tool: Tool) -> Project {
        project(tool, &[self.configs, &[self.library, self.user]].concat())
    }
}
