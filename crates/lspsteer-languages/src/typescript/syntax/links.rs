//! The statements that only give another name to something: imports and exports, of modules and of CommonJS.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use oxc_ast::ast::{
    BindingPattern, Declaration, Expression, ImportDeclaration, ImportDeclarationSpecifier, Program,
    Statement, StringLiteral, VariableDeclaration, WithClause,
};

use super::common_js::{self, Assigned};
use super::imports::Imports;
use super::statements::{declaration_of, declared_name, default_name, names_of};
use super::survey::required;
use crate::syntax::names::{Effect, NamesBuilder, Part, Place};

pub(super) struct Links<'a> {
    pub(super) names: NamesBuilder,
    pub(super) imports: Imports,
    text: &'a str,
    is_javascript: bool,
    /// The top-level names that are not imported.
    declared: HashSet<&'a str>,
    /// What each of the others stands for.
    imported: HashMap<&'a str, Place>,
}

impl<'a> Links<'a> {
    pub(super) fn new(program: &Program<'a>) -> Self {
        let (mut names, mut declared) = (NamesBuilder::default(), HashSet::new());
        for statement in &program.body {
            match (statement, declaration_of(statement)) {
                (Statement::ExportDefaultDeclaration(export), _) => {
                    declared.extend(default_name(&export.declaration))
                }
                (_, Some(Declaration::VariableDeclaration(variables))) => {
                    declared.extend(names_of(variables))
                }
                (_, declaration) => declared.extend(declaration.and_then(declared_name)),
            }
        }
        let is_javascript = program.source_type.is_javascript();
        if is_javascript {
            names.add_use(Place::EXPORTED, Effect::Renames(Place::OWN.child("exports")));
            names.add_use(Place::EXPORTED, Effect::Renames(Place::OWN.child("module").child("exports")));
        }
        // A declaration file exports all that it declares, unless it has an export of another kind.
        if program.source_type.is_typescript_definition() {
            let others = program.body.iter().filter(|statement| {
                !matches!(statement, Statement::ImportDeclaration(_) | Statement::ExportDeclaration(_))
            });
            let kinds: Vec<_> = others
                .filter(|statement| statement.is_module_declaration())
                .map(std::mem::discriminant)
                .collect();
            let firsts = kinds.iter().enumerate().filter(|(at, kind)| !kinds[..*at].contains(kind));
            names.mark(Place::EXPORTED, Vec::from_iter(firsts.map(|(_, kind)| kind)));
        }
        Self {
            names,
            imports: Imports::default(),
            text: program.source_text,
            is_javascript,
            declared,
            imported: HashMap::new(),
        }
    }

    pub(super) fn is_declared(&self, name: &str) -> bool {
        self.declared.contains(name) && !self.imported.contains_key(name)
    }

    /// Tells whether the statement was one of these.
    pub(super) fn read(&mut self, statement: &Statement<'a>) -> bool {
        match statement {
            Statement::ImportDeclaration(import) => self.read_import(import),
            Statement::ExportAllDeclaration(export) => {
                let (module, form) = self.module(&export.source, export.with_clause.as_deref());
                let name = export.exported.as_ref().map(|name| name.name());
                self.names.mark(module, (name.as_deref(), export.export_kind.is_type(), form));
                match name {
                    Some(name) => self.rename(module, None, Place::EXPORTED.child(&name), ()),
                    None => {
                        self.names.add_use(module, Effect::Renames(Place::EXPORTED));
                        // A name that two such modules export is an error here.
                        self.names.add_use(module, Effect::None);
                    }
                }
            }
            Statement::ExportFromDeclaration(export) => {
                let (module, form) = self.module(&export.source, export.with_clause.as_deref());
                for specifier in &export.specifiers {
                    let (name, exported) = (specifier.local.name(), specifier.exported.name());
                    let kind = (export.export_kind.is_type(), specifier.export_kind.is_type(), form);
                    self.rename(module, Some(&name), Place::EXPORTED.child(&exported), kind);
                    self.names.mark(module.child(&name), exported.as_str());
                }
            }
            Statement::ExportNamedDeclaration(export) => {
                for specifier in &export.specifiers {
                    let kind = (export.export_kind.is_type(), specifier.export_kind.is_type());
                    self.export(&specifier.local.name(), &specifier.exported.name(), kind);
                }
            }
            Statement::VariableDeclaration(variables) if self.is_javascript => {
                return self.read_require(variables).is_some();
            }
            _ if self.is_javascript => {
                let Some(Assigned::Names(names)) = common_js::assigned(statement) else { return false };
                self.names.mark(Place::EXPORTED, "an object");
                names.into_iter().for_each(|(own, exported)| self.export(own, exported, "a member"));
            }
            _ => return false,
        }
        true
    }

    /// For a statement inside `declare module`.
    pub(super) fn read_inner(&mut self, statement: &Statement<'a>, part: &mut Part) {
        let source = statement.as_module_declaration().and_then(|declaration| declaration.source());
        part.uses.extend(source.map(|source| self.module(source, None).0));
    }

    fn read_import(&mut self, import: &ImportDeclaration<'a>) {
        let (module, form) = self.module(&import.source, import.with_clause.as_deref());
        for specifier in import.specifiers.iter().flatten() {
            let (name, is_type) = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(named) => {
                    (Some(named.imported.name().as_str()), named.import_kind.is_type())
                }
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => (Some("default"), false),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => (None, false),
            };
            self.import(
                module,
                name,
                specifier.local().name.as_str(),
                (is_type || import.import_kind.is_type(), form),
            );
        }
    }

    /// `const a = require("a")` and `const { a, b: c } = require("a")`.
    fn read_require(&mut self, variables: &VariableDeclaration<'a>) -> Option<()> {
        let [variable] = &variables.declarations[..] else { return None };
        let Expression::CallExpression(call) = variable.init.as_ref()? else { return None };
        let name = required(call).filter(|_| variables.kind.is_const())?;
        let bindings = match &variable.id {
            BindingPattern::BindingIdentifier(own) => vec![(None, own.name.as_str())],
            BindingPattern::ObjectPattern(pattern) if pattern.rest.is_none() => {
                let bindings = pattern.properties.iter().map(|property| match &property.value {
                    BindingPattern::BindingIdentifier(own) => {
                        Some((Some(property.key.static_name()?), own.name.as_str()))
                    }
                    _ => None,
                });
                bindings.collect::<Option<_>>()?
            }
            _ => return None,
        };
        let module = self.imports.add("require", name);
        bindings.into_iter().for_each(|(name, own)| self.import(module, name.as_deref(), own, "require"));
        Some(())
    }

    /// With the text of its attributes.
    fn module(
        &mut self,
        source: &StringLiteral<'a>,
        attributes: Option<&WithClause<'a>>,
    ) -> (Place, &'a str) {
        let form = attributes.map_or("", |attributes| attributes.span.source_text(self.text));
        (self.imports.add(&format!("from{form}"), &source.value), form)
    }

    fn import(&mut self, module: Place, name: Option<&str>, own: &'a str, kind: impl Hash) {
        self.imported.insert(own, name.map_or(module, |name| module.child(name)));
        self.rename(module, name, Place::OWN.child(own), kind);
    }

    fn export(&mut self, own: &str, exported: &str, kind: impl Hash) {
        self.rename(Place::OWN, Some(own), Place::EXPORTED.child(exported), kind);
        self.names.mark(self.imported.get(own).copied().unwrap_or(Place::OWN.child(own)), exported);
    }

    fn rename(&mut self, scope: Place, name: Option<&str>, other: Place, kind: impl Hash) {
        let place = name.map_or(scope, |name| scope.child(name));
        self.names.mark(other, (place, kind));
        self.names.add_use(place, Effect::Renames(other));
        // Where there is no default export, the module itself may stand in for one.
        if name == Some("default") {
            self.names.add_use(scope, Effect::Renames(other));
        }
    }
}
