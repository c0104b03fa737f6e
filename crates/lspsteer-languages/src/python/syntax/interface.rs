//! What a Python module defines, statement by statement, and from what.

use std::collections::HashSet;
use std::hash::Hash;

use tree_sitter::Node;

use super::attributes::{Assignment, Method};
use super::code::{Bodies, Code, is_docstring, is_misindented, is_placeholder, type_comment};
use super::imports::{Binding, Imports, dotted};
use super::{PACKAGE, attributes, demands, versions};
use crate::syntax::names::{Effect, Names, NamesBuilder, Part, Place, print};
use crate::syntax::source::{File, Source, children};
use crate::syntax::{Interface, Visibility};

/// Python refuses more levels of indentation.
const DEEPEST: usize = 100;

struct Reader<'a> {
    source: &'a Source,
    is_package: bool,
    names: NamesBuilder,
    imports: Imports,
    /// The statements so far that can narrow a variable, or end the module's run.
    flow: Part,
    variables: HashSet<Place>,
    is_invalid: bool,
}

pub(super) fn interface(file: &File<'_>) -> Option<Interface> {
    let source = file.source()?;
    let mut reader = Reader {
        source,
        is_package: file.grammar.name == PACKAGE.name,
        names: NamesBuilder::default(),
        imports: Imports::default(),
        flow: Part::default(),
        variables: HashSet::new(),
        is_invalid: source.root().has_error(),
    };
    reader.read_settings();
    reader.read_block(source.root(), &Part::default(), 0);
    let Reader { names, imports, is_invalid, .. } = reader;
    // A checker recovers from a syntax error in its own way, so the tree then proves nothing.
    let (names, imports) = match is_invalid {
        true => (Names::opaque(&source.text), None),
        false => (names.build(demands::in_text(&source.text).collect()), Some(imports.into_list())),
    };
    Some(Interface { names, imports, directives: None, visibility: Visibility::Imported })
}

impl<'a> Reader<'a> {
    /// A setting in a comment holds for the whole file, and some change what is inferred.
    fn read_settings(&mut self) {
        for line in self.source.text.lines() {
            let Some((code, comment)) = line.split_once('#') else { continue };
            let is_for =
                |tool: &str| comment.split(tool).skip(1).any(|rest| !rest.trim_start().starts_with("ignore"));
            if ["pyright:", "mypy:", "pyrefly:", "coding:", "coding="].into_iter().any(is_for) {
                self.names.mark(Place::EXPORTED, (code.trim().is_empty(), comment));
            }
        }
    }

    /// `guard` is what decides whether the block runs.
    fn read_block(&mut self, block: Node<'a>, guard: &Part, depth: usize) {
        self.is_invalid |= depth > DEEPEST;
        for (statement, comment) in self.statements(block) {
            let guard = comment.map_or_else(|| guard.clone(), |comment| guard.and(&comment));
            match statement.kind() {
                _ if self.is_invalid => return,
                "import_statement" | "import_from_statement" => self.read_import(statement, &guard),
                "future_import_statement" => self.names.mark(Place::EXPORTED, self.source.of(statement)),
                "if_statement" | "try_statement" | "with_statement" | "for_statement" | "while_statement" => {
                    self.read_compound(statement, &guard, depth);
                }
                _ if definition(statement).kind() == "class_definition" => self.read_class(statement, &guard),
                _ => self.read_simple(statement, &guard),
            }
        }
    }

    /// Those that do something, each with the type that a comment after it gives.
    fn statements(&mut self, block: Node<'a>) -> Vec<(Node<'a>, Option<Part>)> {
        let mut indentation = (block.kind() == "module").then_some("");
        let mut statements: Vec<(Node<'a>, Option<Part>)> = Vec::new();
        for node in block.named_children(&mut block.walk()) {
            if matches!(node.kind(), "comment" | "line_continuation") {
                if let Some((_, types)) =
                    statements.last_mut().filter(|_| type_comment(self.source.of(node)).is_some())
                {
                    *types = Some(self.code(node, Bodies::Inferred).part);
                }
                continue;
            }
            self.is_invalid |= is_misindented(self.source, node, &mut indentation);
            if node.kind() != "pass_statement" && !is_docstring(self.source, node) {
                statements.push((node, None));
            }
        }
        statements
    }

    fn read_import(&mut self, statement: Node<'a>, guard: &Part) {
        let context = guard.and(&self.flow);
        for Binding { own, imported, is_renamed } in self.imports.read(self.source, statement) {
            self.bind(own, (imported, is_renamed), &context);
            self.names.add_use(imported, Effect::Renames(own));
        }
        // Importing a submodule in its package makes it a member, whatever is taken from it.
        let nodes = children(statement);
        let modules = nodes.iter().take(if statement.kind() == "import_statement" { usize::MAX } else { 1 });
        for module in
            modules.map(|node| dotted(self.source, *node)).filter(|_| self.is_package).collect::<Vec<_>>()
        {
            let names =
                module.split('.').skip(usize::from(!module.starts_with('.'))).filter(|name| !name.is_empty());
            names.for_each(|name| self.bind(Place::EXPORTED.child(name), "a submodule", &context));
        }
    }

    fn bind(&mut self, own: Place, value: impl Hash, context: &Part) {
        self.names.mark(own, (value, context.print));
        context.uses.iter().for_each(|used| self.names.add_use(*used, Effect::Redefines(own)));
    }

    /// Each block depends on all the conditions, and on which of the blocks it is.
    fn read_compound(&mut self, statement: Node<'a>, guard: &Part, depth: usize) {
        let (mut blocks, mut heads, mut pending) = (Vec::new(), Vec::new(), vec![statement]);
        while let Some(node) = pending.pop() {
            match node.kind() {
                "block" => blocks.push(node),
                _ if node == statement
                    || node.kind().ends_with("_clause") && node.kind() != "with_clause" =>
                {
                    let inner: Vec<_> = node.children(&mut node.walk()).collect();
                    pending.extend(inner.into_iter().rev());
                }
                _ => heads.push(node),
            }
        }
        let condition =
            statement.child_by_field_name("condition").filter(|_| statement.kind() == "if_statement");
        let is_simple = !heads.iter().any(|head| head.kind() == "elif");
        let known = condition
            .filter(|_| is_simple)
            .and_then(|condition| versions::of_branches(self.source, condition));
        if let Some(branches) = known {
            let around = self.names.versions.clone();
            for (block, versions) in blocks.into_iter().zip(branches) {
                self.names.versions =
                    *around.start().max(versions.start())..=*around.end().min(versions.end());
                self.read_block(block, guard, depth + 1);
            }
            self.names.versions = around;
            return;
        }
        let (mut guard, mut bound) = (guard.clone(), Vec::new());
        for head in heads
            .into_iter()
            .filter(|head| head.kind() != "comment" || type_comment(self.source.of(*head)).is_some())
        {
            let code = self.code(head, Bodies::Declaring);
            let is_target =
                statement.kind() == "for_statement" && Some(head) == statement.child_by_field_name("left");
            let targets = code.part.uses.iter().map(|used| used.cut(1)).filter(|_| is_target);
            bound.extend(code.bound.iter().map(|name| Place::EXPORTED.child(name)).chain(targets));
            guard = guard.and(&code.part);
        }
        self.names.define(&bound, &guard.and(&self.flow));
        // A loop or a handler can see what a later statement assigns, but such a change arrives by that name.
        for (index, block) in blocks.into_iter().enumerate() {
            self.read_block(block, &guard.and(&Part::of(index)), depth + 1);
        }
    }

    fn read_simple(&mut self, statement: Node<'a>, guard: &Part) {
        let is_function = is_function(statement);
        let code = self.code(statement, if is_function { Bodies::Inferred } else { Bodies::Declaring });
        let part = code.part.and(guard).and(&self.flow);
        let mut places: Vec<_> = code.bound.iter().map(|name| Place::EXPORTED.child(name)).collect();
        if let [own] = places[..]
            && !code.bound.contains(&"__getattr__")
            && let Some(head) = self.set_result_apart("", statement, &code, &part)
        {
            return self.names.define(&[own], &head.and(guard).and(&self.flow));
        }
        places.extend(self.globals(&code));
        match statement.kind() {
            _ if code.bound == ["__all__"] && self.list_exports(statement, &code, guard) => {
                places.retain(|place| *place != Place::EXPORTED);
            }
            // They can bind or narrow any name, for good.
            "match_statement" | "assert_statement" | "raise_statement" => places.push(Place::EXPORTED),
            _ if code.bound.contains(&"__getattr__") => places.push(Place::EXPORTED),
            "type_alias_statement" => places.extend(code.part.uses.first().map(|name| name.cut(1))),
            _ if is_function
                || statement.kind() == "expression_statement"
                    && !code.bound.is_empty()
                    && code.members.is_empty() => {}
            _ => {
                let variables = guard.uses.iter().map(|used| used.cut(1));
                places.extend(variables.filter(|variable| self.variables.contains(variable)));
                self.flow = Part { print: part.print, uses: vec![self.names.junction(&part.uses)] };
            }
        }
        self.variables.extend(places.iter().filter(|_| !is_function));
        self.names.define(&places, &part);
    }

    /// For `__all__ = ["a", "b"]` and the like. Tells whether it has nothing but such names.
    fn list_exports(&mut self, statement: Node<'a>, code: &Code<'a>, guard: &Part) -> bool {
        let list = statement.named_child(0).and_then(|assignment| assignment.child_by_field_name("right"));
        let Some(list) =
            list.filter(|list| matches!(list.kind(), "list" | "tuple") && code.members.is_empty())
        else {
            return false;
        };
        let items = children(list);
        if !items.iter().all(|item| item.kind() == "string" && self.source.of(*item).starts_with(['"', '\'']))
        {
            return false;
        }
        let operator = self.source.between(statement.start_byte(), list.start_byte());
        self.bind(Place::EXPORTED, operator.trim(), guard);
        for item in items {
            self.names.mark(Place::EXPORTED.child(self.source.of(item).trim_matches(['"', '\''])), "listed");
        }
        true
    }

    /// Its methods are defined one by one. Anything else in it can shape the whole class, as a field or an enum's
    /// member does.
    fn read_class(&mut self, statement: Node<'a>, guard: &Part) {
        let class = definition(statement);
        let (name, body) = (self.source.field(class, "name"), class.child_by_field_name("body"));
        let (own, members) = (Place::EXPORTED.child(name), Place::CLASSES.child(name));
        let mut whole = guard.and(&self.flow);
        let decorators = children(statement).into_iter().filter(|node| node.kind() == "decorator");
        for head in decorators.chain(children(class).into_iter().filter(|node| Some(*node) != body)) {
            whole = whole.and(&self.code(head, Bodies::Declaring).part);
        }
        // Two bases can come to differ in a member that the class itself never names.
        if class.child_by_field_name("superclasses").is_some_and(|bases| children(bases).len() > 1) {
            self.names.add_use(Place::MEMBERS, Effect::None);
        }
        // The language and the checkers look up `__iter__` or `_missing_` by themselves.
        let place_of = |name: &&str| {
            if name.starts_with('_') && name.ends_with('_') { own } else { members.child(name) }
        };
        let statements = body.map(|body| self.statements(body)).unwrap_or_default();
        let with_code = |(member, comment)| {
            let bodies = if is_function(member) { Bodies::Inferred } else { Bodies::Declaring };
            (member, comment, self.code(member, bodies))
        };
        let statements: Vec<(_, Option<Part>, _)> = statements.into_iter().map(with_code).collect();
        // The class's own names are in scope, outside the bodies.
        let bound = statements.iter().flat_map(|(_, _, code)| &code.bound);
        let in_scope: HashSet<_> = bound.map(|name| Place::EXPORTED.child(name)).collect();
        let in_class = |part: &Part| {
            let own_names = part.uses.iter().map(|used| used.cut(1)).filter(|name| in_scope.contains(name));
            part.and(&Part { print: 0, uses: own_names.map(|name| name.moved_to(members)).collect() })
        };
        let (mut others, mut declared, mut assigned) = (vec![own], HashSet::new(), Vec::new());
        for (member, comment, code) in statements {
            code.bound.iter().for_each(|name| self.names.add_use(Place::MEMBERS.child(name), Effect::None));
            let globals = self.globals(&code);
            if !is_function(member) {
                let is_declared =
                    member.named_child(0).is_some_and(|inner| attributes::declares_type(self.source, inner));
                declared.extend(code.bound.first().copied().filter(|_| is_declared && code.bound.len() == 1));
                others.extend(globals);
                whole = whole.and(&in_class(&code.part)).and(&comment.unwrap_or_default());
                continue;
            }
            let places: Vec<_> = code.bound.iter().map(place_of).chain(globals).collect();
            let part = in_class(&code.part);
            let head = self.set_result_apart(name, member, &code, &part);
            self.names.define(&places, &head.map_or(part, |head| in_class(&head)));
            if code.members.is_empty() {
                continue;
            }
            // A decorator decides what the first parameter is, and a base's method what the others are.
            let decorators = children(member).into_iter().filter(|node| node.kind() == "decorator");
            let decorators: Vec<_> = decorators.map(|node| self.source.of(node)).collect();
            let uses = code.bound.iter().map(|name| Place::MEMBERS.child(name)).collect();
            let kind = Part { print: print((decorators, &code.bound)), uses };
            let method = Method {
                source: self.source,
                class: name,
                function: definition(member),
                globals: &code.globals,
            };
            for mut assignment in attributes::assigned(&method, &mut self.names, &mut self.imports) {
                declared.extend(assignment.members.iter().copied().filter(|_| assignment.is_declared));
                assignment.part = assignment.part.and(&kind);
                assigned.push(assignment);
            }
        }
        for Assignment { members, part, is_declared } in assigned {
            let open = members.iter().filter(|name| is_declared || !declared.contains(*name));
            self.names.define(&Vec::from_iter(open.map(place_of)), &in_class(&part));
        }
        self.names.define(&others, &whole);
    }

    /// For a function that shows its body only through an inferred result: defines that result from `whole`, and gives
    /// what the function itself is then made of.
    fn set_result_apart(
        &mut self,
        class: &str,
        statement: Node<'a>,
        code: &Code<'a>,
        whole: &Part,
    ) -> Option<Part> {
        let function = Some(definition(statement)).filter(|_| is_function(statement))?;
        let (name, body) = (self.source.field(function, "name"), function.child_by_field_name("body")?);
        let is_declared = function.child_by_field_name("return_type").is_some()
            || name == "__init__"
            || self.source.of(function).split('#').skip(1).any(|comment| type_comment(comment).is_some());
        if is_declared || is_placeholder(body) || !code.globals.is_empty() {
            return None;
        }
        let result = Place::RESULTS.child(format!("{class}.{name}").trim_start_matches('.'));
        self.names.define(&[result], whole);
        let decorators = children(statement).into_iter().filter(|node| node.kind() == "decorator");
        let heads = decorators
            .chain(children(function).into_iter().filter(|node| *node != body && node.kind() != "comment"));
        let start = Part { print: print(self.source.of(function).starts_with("async")), uses: vec![result] };
        Some(heads.fold(start, |head, node| head.and(&self.code(node, Bodies::Inferred).part)))
    }

    fn globals(&self, code: &Code<'a>) -> Vec<Place> {
        let place =
            |name: &&str| if *name == "__all__" { Place::EXPORTED } else { Place::EXPORTED.child(name) };
        code.globals.iter().map(place).collect()
    }

    fn code(&mut self, node: Node<'a>, bodies: Bodies) -> Code<'a> {
        let code = Code::of(self.source, node, &mut self.imports, bodies);
        self.is_invalid |= code.is_misindented;
        // A visible use that ends up in no definition still counts for this file.
        code.hidden.iter().chain(&code.part.uses).for_each(|used| self.names.add_use(*used, Effect::None));
        code
    }
}

/// Without its decorators.
fn definition(statement: Node<'_>) -> Node<'_> {
    statement.child_by_field_name("definition").unwrap_or(statement)
}

fn is_function(statement: Node<'_>) -> bool {
    definition(statement).kind() == "function_definition"
}
