//! A seeded program, and one edit of it. Each value is made from a value of an earlier module, and has a file that
//! shows its type in an error.

use std::collections::BTreeMap;
use std::fmt;

use fastrand::Rng;

const MODULES: usize = 5;
const VALUES: usize = 2;

/// In every text, `$P` is the program's folder.
pub(super) struct Dialect {
    pub(super) configs: &'static [(&'static str, &'static str)],
    /// The files that every program has.
    pub(super) common: &'static [(&'static str, &'static str)],
    pub(super) literals: &'static [&'static str],
    pub(super) kinds: &'static [Kind],
    /// A file's name and text that show the type of `$x`, which `$i` imports. Its routes are the first kind's.
    pub(super) probe: (&'static str, &'static str),
}

/// A kind of module.
pub(super) struct Kind {
    pub(super) extension: &'static str,
    pub(super) start: &'static str,
    /// Code that exports `$y`, made from `$x`, and how a user of `$y` gets that type back.
    pub(super) constructs: &'static [(&'static str, &'static str)],
    pub(super) routes: &'static [Route],
}

/// A way to import `$v` from the module `$m`. `$n` is a name of its own.
pub(super) struct Route {
    pub(super) import: &'static str,
    pub(super) expression: &'static str,
    /// The names and texts of the files that it passes through.
    pub(super) between: &'static [(&'static str, &'static str)],
}

pub(super) struct Program {
    pub(super) files: BTreeMap<String, String>,
    /// `None` deletes a file.
    pub(super) edit: BTreeMap<String, Option<String>>,
}

#[derive(Clone)]
struct Value {
    name: String,
    construct: (&'static str, &'static str),
    literal: &'static str,
    /// The module and the index of the value that it is made from, in place of the literal.
    source: Option<(usize, usize, &'static Route)>,
}

struct Writer<'a> {
    dialect: &'a Dialect,
    folder: String,
    modules: Vec<(&'a Kind, Vec<Value>)>,
}

impl Program {
    pub(super) fn new(dialect: &Dialect, number: usize, random: &mut Rng) -> Self {
        let mut writer = Writer { dialect, folder: format!("p{number}"), modules: Vec::new() };
        for module in 0..MODULES {
            let kind = if random.bool() { &dialect.kinds[0] } else { pick(dialect.kinds, random) };
            let values = (0..VALUES)
                .map(|index| writer.value(kind, module, format!("v{module}{index}"), random))
                .collect();
            writer.modules.push((kind, values));
        }
        let mut files = BTreeMap::new();
        dialect.common.iter().for_each(|(name, text)| writer.write(&mut files, name, text));
        for (module, (_, values)) in writer.modules.iter().enumerate() {
            writer.write_module(&mut files, module, values);
            for (index, value) in values.iter().enumerate() {
                let own = format!("{}_seen", value.name);
                let (import, used) =
                    writer.import(&mut files, &own, (module, index, pick(dialect.kinds[0].routes, random)));
                let (name, text) = dialect.probe;
                writer.write(
                    &mut files,
                    &name.replace("$n", &own),
                    &text.replace("$i", &import).replace("$x", &used),
                );
            }
        }
        let edit = writer.edit(&files, random);
        Self { files, edit }
    }
}

impl Writer<'_> {
    fn value(&self, kind: &Kind, module: usize, name: String, random: &mut Rng) -> Value {
        let has_source = module > 0 && random.u8(..8) > 0;
        let source = has_source.then(|| {
            (
                random.usize(module.saturating_sub(2)..module),
                random.usize(..VALUES),
                pick(kind.routes, random),
            )
        });
        Value {
            name,
            construct: *pick(kind.constructs, random),
            literal: random.choice(self.dialect.literals).expect("some literals"),
            source,
        }
    }

    /// Users stay as they are, so they may break.
    fn edit(&self, files: &BTreeMap<String, String>, random: &mut Rng) -> BTreeMap<String, Option<String>> {
        let (module, index, choice) = (random.usize(..MODULES - 2), random.usize(..VALUES), random.u8(..12));
        let (kind, mut values) = self.modules[module].clone();
        let other = self.value(kind, module, values[index].name.clone(), random);
        let names: Vec<_> = files.keys().collect();
        match choice {
            0..5 => {
                let literals =
                    self.dialect.literals.iter().filter(|literal| **literal != values[index].literal);
                (values[index].literal, values[index].source) =
                    (**pick(&Vec::from_iter(literals), random), None);
            }
            5 => values[index].source = other.source,
            6 => values[index] = other,
            7 => drop(values.remove(index)),
            8 => values.reverse(),
            9 => return BTreeMap::from([((*pick(&names, random)).clone(), None)]),
            _ => {
                // The line goes only if that leaves the syntax whole, since an error there stops tsc.
                let name = *pick(&names, random);
                let mut lines: Vec<_> = files[name].lines().collect();
                let is_whole = |at: &usize| !lines[*at].starts_with(['@', ' ']) && !lines[*at].ends_with(':');
                let whole: Vec<_> = (0..lines.len()).filter(is_whole).collect();
                if let Some(at) = random.choice(whole) {
                    lines.remove(at);
                }
                return BTreeMap::from([(name.clone(), Some(lines.join("\n") + "\n"))]);
            }
        }
        let mut written = BTreeMap::new();
        self.write_module(&mut written, module, &values);
        written
            .into_iter()
            .filter(|(name, text)| files.get(name) != Some(text))
            .map(|(name, text)| (name, Some(text)))
            .collect()
    }

    fn write_module(&self, files: &mut BTreeMap<String, String>, module: usize, values: &[Value]) {
        let kind = self.modules[module].0;
        let mut text = kind.start.to_owned();
        for value in values {
            let own = format!("{}_in", value.name);
            let (import, used) = value
                .source
                .map_or((String::new(), value.literal.to_owned()), |source| self.import(files, &own, source));
            text +=
                &format!("{import}\n{}\n", value.construct.0.replace("$x", &used).replace("$y", &value.name));
        }
        self.write(files, &format!("m{module}.{}", kind.extension), &text);
    }

    /// The statement, and the expression that has the value's type.
    fn import(
        &self,
        files: &mut BTreeMap<String, String>,
        own: &str,
        (module, index, route): (usize, usize, &Route),
    ) -> (String, String) {
        let value = &self.modules[module].1[index];
        let fill = |text: &str| {
            text.replace("$m", &format!("m{module}")).replace("$v", &value.name).replace("$n", own)
        };
        route.between.iter().for_each(|(name, text)| self.write(files, &fill(name), &fill(text)));
        (
            fill(route.import),
            value.construct.1.replace("$y", &fill(route.expression)).replace("$v", &value.name),
        )
    }

    fn write(&self, files: &mut BTreeMap<String, String>, name: &str, text: &str) {
        files.insert(format!("{}/{name}", self.folder), text.replace("$P", &self.folder));
    }
}

fn pick<'a, T>(choices: &'a [T], random: &mut Rng) -> &'a T {
    &choices[random.usize(..choices.len())]
}

impl fmt::Display for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.files.iter().try_for_each(|(name, text)| writeln!(formatter, "--- {name}\n{}", text.trim()))?;
        self.edit.iter().try_for_each(|(name, text)| {
            writeln!(formatter, "+++ {name}\n{}", text.as_deref().unwrap_or("deleted"))
        })
    }
}
