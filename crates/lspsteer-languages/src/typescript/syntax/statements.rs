//! What each top-level statement defines, and from what.
//!
//! A statement that declares nothing can narrow a variable or give a function a member, so it counts as defining
//! all of the file's own names.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use lspsteer_core::is_word_character;
use oxc_ast::ast::{
    Declaration, ExportDefaultDeclarationKind, Program, Statement, TSExternalModuleDeclaration,
    VariableDeclaration,
};
use oxc_parser::Token;
use oxc_span::{GetSpan, Span};

use super::common_js::{self, Assigned};
use super::imports::is_jsx_pragma;
use super::links::Links;
use super::survey::Survey;
use crate::syntax::names::{Effect, Part, Place, print};
use crate::syntax::{Interface, Visibility};

/// The tags by which a comment in JavaScript declares a name.
const DECLARING_TAGS: [&str; 5] = ["@typedef", "@callback", "@import", "@enum", "@namespace"];

pub(super) struct Reader<'a> {
    program: &'a Program<'a>,
    tokens: &'a [Token],
    is_javascript: bool,
    links: Links<'a>,
    visibility: Visibility,
    /// The top-level variables that can be assigned.
    mutable: HashSet<&'a str>,
    /// How many statements so far can narrow a variable.
    flow: usize,
}

/// A statement, with the comments before it.
struct Piece<'a> {
    span: Span,
    survey: Survey<'a>,
}

impl<'a> Reader<'a> {
    pub(super) fn read(program: &'a Program<'a>, tokens: &'a [Token]) -> Interface {
        let (text, is_javascript) = (program.source_text, program.source_type.is_javascript());
        let variables = program.body.iter().filter_map(|statement| match declaration_of(statement)? {
            Declaration::VariableDeclaration(variables) if !variables.kind.is_const() => {
                Some(names_of(variables))
            }
            _ => None,
        });
        let mut reader = Self {
            program,
            tokens,
            is_javascript,
            links: Links::new(program),
            visibility: Visibility::Imported,
            mutable: variables.flatten().collect(),
            flow: 0,
        };
        let code = tokens.first().map_or(u32::MAX, Token::start);
        for comment in &program.comments {
            let text = comment.span.source_text(text);
            reader.links.imports.read_comment(text, comment.span.start < code);
            if is_jsx_pragma(text) {
                reader.links.names.add_use(Place::ALL, Effect::Redefines(Place::ALL));
            }
        }
        let mut is_module = program.body.iter().any(is_module_syntax);
        // Any body in JavaScript can add members or exports. `import.meta` or JSX in a script's body makes it a module.
        let hides_code = is_module && !is_javascript;
        let mut start = 0;
        for statement in &program.body {
            let span = Span::new(std::mem::replace(&mut start, statement.span().end), statement.span().end);
            // A comment can give an import or an export in JavaScript another type.
            let has_type = is_javascript
                && !statement.is_module_declaration()
                && reader.comments(span).any(|(_, comment)| comment.contains("@type"));
            if !has_type && reader.links.read(statement) {
                is_module = true;
                reader.read_comments(span);
                continue;
            }
            let survey = Survey::of(statement, text, &mut reader.links.imports, hides_code);
            is_module |= is_javascript && (survey.calls_require || common_js::assigned(statement).is_some());
            reader.read_statement(statement, Piece { span, survey });
        }
        reader.read_comments(Span::new(start, text.len() as u32));
        let Links { names, imports, .. } = reader.links;
        let visibility = if is_module { reader.visibility } else { Visibility::Global };
        Interface {
            names: names.build(Vec::new()),
            directives: imports.directives,
            imports: Some(imports.into_list()),
            visibility,
        }
    }

    fn read_statement(&mut self, statement: &'a Statement<'a>, piece: Piece<'a>) {
        let (part, mut places) = (self.part(&piece, None), self.side_effects(&piece));
        let is_exported = matches!(statement, Statement::ExportDeclaration(_))
            || self.program.source_type.is_typescript_definition();
        let mut steers_flow = piece.survey.steers_flow();
        match (statement, declaration_of(statement)) {
            (_, Some(Declaration::TSGlobalDeclaration(_))) => places.push(self.augments(Place::GLOBAL)),
            (_, Some(Declaration::TSExternalModuleDeclaration(module))) => {
                return self.read_augmentation(module, part);
            }
            (_, Some(Declaration::VariableDeclaration(variables))) => {
                let value =
                    typed_value(variables).filter(|_| is_exported && !steers_flow && !self.is_javascript);
                for name in names_of(variables) {
                    places.push(self.declare(name, is_exported && value.is_none()));
                    // Its value can narrow it, but only for this file.
                    if value.is_some() {
                        let declared = self.part(&piece, value);
                        self.links.names.define(&[Place::EXPORTED.child(name)], &declared);
                    }
                }
            }
            (_, Some(declaration)) => {
                let name = declared_name(declaration);
                places.extend(name.map(|name| self.declare(name, is_exported)));
                // The compiler looks for the types of JSX in the namespace of whatever the factory is.
                steers_flow |=
                    name.is_none() || piece.survey.bindings.iter().any(|(_, name, _)| *name == "JSX");
            }
            (Statement::ExportDefaultDeclaration(export), _) => {
                let default = Place::EXPORTED.child("default");
                let own = default_name(&export.declaration).map(|name| Place::OWN.child(name));
                own.inspect(|own| self.links.names.add_use(*own, Effect::Renames(default)));
                self.links.names.add_use(Place::OWN.child("default"), Effect::Renames(default));
                places.extend([Place::OWN.child("default")].into_iter().chain(own));
            }
            (Statement::TSExportAssignment(_), _) => places.push(Place::EXPORTED),
            (Statement::TSNamespaceExportDeclaration(_), _) => {
                self.visibility = Visibility::Global;
                places.push(Place::GLOBAL);
            }
            (Statement::EmptyStatement(_), _) if places.is_empty() => return,
            _ => match common_js::assigned(statement).filter(|_| self.is_javascript) {
                Some(Assigned::Member(name)) => {
                    // The first is this assignment itself.
                    places.iter().position(|place| *place == Place::EXPORTED).map(|at| places.remove(at));
                    return self
                        .links
                        .names
                        .define(&[&places[..], &[Place::EXPORTED.child(name)]].concat(), &part);
                }
                _ => steers_flow = true,
            },
        }
        if steers_flow {
            self.flow += 1;
            places.push(Place::OWN);
        }
        self.links.names.define(&places, &part);
    }

    fn declare(&mut self, name: &str, is_exported: bool) -> Place {
        let own = Place::OWN.child(name);
        if is_exported {
            self.links.names.add_use(own, Effect::Renames(Place::EXPORTED.child(name)));
        }
        own
    }

    fn augments(&mut self, place: Place) -> Place {
        self.visibility = self.visibility.max(Visibility::Augmenting);
        place
    }

    /// Inside it, the module's exports are in scope too.
    fn read_augmentation(&mut self, module: &'a TSExternalModuleDeclaration<'a>, mut part: Part) {
        let import = self.links.imports.add("module", &module.id.value);
        let outer =
            part.uses.iter().filter(|used| used.cut(0) == Place::OWN).map(|used| used.moved_to(import));
        part.uses.extend(outer.collect::<Vec<_>>());
        let mut places = Vec::new();
        for statement in module.body.iter().flat_map(|body| &body.body) {
            match declaration_of(statement) {
                Some(Declaration::VariableDeclaration(variables)) => {
                    places.extend(names_of(variables).map(|name| import.child(name)))
                }
                other => {
                    self.links.read_inner(statement, &mut part);
                    places
                        .push(other.and_then(declared_name).map_or(Place::GLOBAL, |name| import.child(name)));
                }
            }
        }
        self.augments(import);
        self.links.names.define(if places.is_empty() { &[Place::GLOBAL] } else { &places }, &part);
    }

    /// The comments that stand apart from any declaration.
    fn read_comments(&mut self, span: Span) {
        let has_types = |comment: &&str| DECLARING_TAGS.iter().any(|tag| comment.contains(tag));
        if self.is_javascript && self.comments(span).any(|(_, comment)| has_types(&comment)) {
            let part = self.part(&Piece { span, survey: Survey::default() }, None);
            self.links.names.define(&[Place::OWN, Place::EXPORTED], &part);
        }
    }

    /// What it defines without declaring it.
    fn side_effects(&mut self, Piece { span, survey }: &Piece<'a>) -> Vec<Place> {
        // An assignment in any function stops a variable's narrowing from reaching closures.
        let assigned: HashSet<_> = survey
            .assigned
            .iter()
            .map(|(_, name)| *name)
            .filter(|name| self.mutable.contains(name))
            .collect();
        let text = print(span.source_text(self.program.source_text).trim());
        assigned.into_iter().for_each(|name| self.links.names.mark(Place::OWN.child(name), text));
        if !self.is_javascript {
            return Vec::new();
        }
        let mut places = Vec::new();
        for &(name, is_at_top) in &survey.extended {
            if matches!(name, "exports" | "module") {
                places.push(Place::EXPORTED);
            } else if self.links.is_declared(name) {
                places.push(Place::OWN.child(name));
            } else if is_at_top {
                // Giving `Name` a member declares `Name` globally if nothing else does.
                self.visibility = Visibility::Global;
            }
        }
        if self.comments(*span).any(|(_, comment)| DECLARING_TAGS.iter().any(|tag| comment.contains(tag))) {
            places.extend([Place::OWN, Place::EXPORTED]);
        }
        places
    }

    /// All that is neither hidden nor in `left_out`.
    fn part(&mut self, Piece { span, survey }: &Piece<'a>, left_out: Option<Span>) -> Part {
        let text = self.program.source_text;
        let is_shown = |at: u32| {
            survey.hidden_at(at).is_none()
                && !left_out.is_some_and(|span| (span.start..span.end).contains(&at))
        };
        let (mut hasher, mut uses) = (DefaultHasher::new(), Vec::new());
        let tokens = &self.tokens[self.tokens.partition_point(|token| token.start() < span.start)..];
        for token in
            tokens.iter().take_while(|token| token.start() < span.end).filter(|token| is_shown(token.start()))
        {
            token.span().source_text(text).hash(&mut hasher);
        }
        survey.nodes.iter().filter(|(at, _)| is_shown(*at)).for_each(|(_, kind)| kind.hash(&mut hasher));
        for &(at, used) in &survey.uses {
            if is_shown(at) { uses.push(used) } else { self.links.names.add_use(used, Effect::None) }
        }
        let outer: Vec<_> =
            survey.bindings.iter().filter(|(at, ..)| !survey.assigned.is_empty() && is_shown(*at)).collect();
        for hidden in survey
            .hidden
            .iter()
            .filter(|hidden| !left_out.is_some_and(|span| span.contains_inclusive(hidden.span)))
        {
            hidden.shows_this.hash(&mut hasher);
            // An assignment to a variable of the code around it also stops a type predicate from being inferred.
            let is_outer = |name: &str| {
                let is_around =
                    |scope: &Span| *scope != hidden.owner && scope.contains_inclusive(hidden.owner);
                outer.iter().any(|(at, bound, scope)| {
                    *bound == name
                        && !(hidden.owner.start..hidden.owner.end).contains(at)
                        && scope.as_ref().is_none_or(is_around)
                })
            };
            let mut assigned =
                survey.assigned.iter().filter(|(at, _)| (hidden.span.start..hidden.span.end).contains(at));
            if assigned.any(|(_, name)| is_outer(name)) {
                hidden.span.source_text(text).hash(&mut hasher);
            }
        }
        for (_, comment) in self.comments(*span).filter(|(at, _)| is_shown(*at)) {
            if self.is_javascript && comment.starts_with("/**") {
                comment.hash(&mut hasher);
                uses.extend(self.links.imports.read_text(comment));
                let words =
                    comment.split(|character| !is_word_character(character)).filter(|word| !word.is_empty());
                uses.extend(words.map(|word| Place::OWN.child(word)));
            } else {
                ["@deprecated", "@internal"]
                    .iter()
                    .filter(|tag| comment.contains(**tag))
                    .for_each(|tag| tag.hash(&mut hasher));
            }
        }
        self.flow.hash(&mut hasher);
        Part { print: hasher.finish(), uses }
    }

    fn comments(&self, span: Span) -> impl Iterator<Item = (u32, &'a str)> + use<'a> {
        let Program { comments, source_text, .. } = self.program;
        let rest = &comments[comments.partition_point(|comment| comment.span.start < span.start)..];
        let inside = rest.iter().take_while(move |comment| comment.span.start < span.end);
        inside.map(|comment| (comment.span.start, comment.span.source_text(source_text)))
    }
}

pub(super) fn declaration_of<'a, 'b>(statement: &'b Statement<'a>) -> Option<&'b Declaration<'a>> {
    match statement {
        Statement::ExportDeclaration(export) => Some(&export.declaration),
        _ => statement.as_declaration(),
    }
}

pub(super) fn declared_name<'a>(declaration: &Declaration<'a>) -> Option<&'a str> {
    Some(declaration.id()?.name.as_str())
}

pub(super) fn names_of<'a, 'b>(
    variables: &'b VariableDeclaration<'a>,
) -> impl Iterator<Item = &'a str> + use<'a, 'b> {
    let bindings = variables.declarations.iter().flat_map(|variable| variable.id.get_binding_identifiers());
    bindings.map(|binding| binding.name.as_str())
}

pub(super) fn default_name<'a>(declaration: &ExportDefaultDeclarationKind<'a>) -> Option<&'a str> {
    let name = match declaration {
        ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.id.as_ref()?,
        ExportDefaultDeclarationKind::ClassDeclaration(class) => class.id.as_ref()?,
        ExportDefaultDeclarationKind::TSInterfaceDeclaration(interface) => &interface.id,
        _ => return None,
    };
    Some(name.name.as_str())
}

fn is_module_syntax(statement: &Statement<'_>) -> bool {
    match statement {
        Statement::TSImportEqualsDeclaration(import) => import.module_reference.is_external(),
        Statement::TSNamespaceExportDeclaration(_) => false,
        _ => statement.is_module_declaration(),
    }
}

/// The value of the one variable that it declares, if that has a type.
fn typed_value(variables: &VariableDeclaration<'_>) -> Option<Span> {
    let [variable] = &variables.declarations[..] else { return None };
    let is_typed = variable.id.is_binding_identifier() && variable.type_annotation.is_some();
    variable.init.as_ref().filter(|_| is_typed).map(GetSpan::span)
}
