//! One walk over a top-level statement: the names that it uses and assigns, and the stretches of it that no type
//! outside them is inferred from.

use oxc_ast::AstKind;
use oxc_ast::ast::{
    Argument, AssignmentTargetPropertyIdentifier, CallExpression, ClassElement, Expression, Function,
    MethodDefinitionKind, SimpleAssignmentTarget, Statement, TSImportTypeQualifier, TSType,
    VariableDeclarationKind, VariableDeclarator,
};
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};

use super::imports::Imports;
use crate::syntax::names::Place;

#[derive(Default)]
pub(super) struct Survey<'a> {
    /// The start and the kind of each node. With the tokens, they tell where line breaks end statements.
    pub(super) nodes: Vec<(u32, u8)>,
    pub(super) uses: Vec<(u32, Place)>,
    /// In order, and none inside another.
    pub(super) hidden: Vec<Hidden>,
    pub(super) assigned: Vec<(u32, &'a str)>,
    /// The variables whose members are assigned or defined, and whether that is done outside any function.
    pub(super) extended: Vec<(&'a str, bool)>,
    /// Each with the function that has it.
    pub(super) bindings: Vec<(u32, &'a str, Option<Span>)>,
    /// The places of expressions that can change the type of a variable, each with the function that has it.
    narrowings: Vec<(u32, Option<Span>)>,
    pub(super) calls_require: bool,
}

pub(super) struct Hidden {
    pub(super) span: Span,
    /// Since TypeScript 6, whether a function uses `this` decides when it takes part in the inference of a call's
    /// type arguments.
    pub(super) shows_this: bool,
    /// The function whose body it is, or else the same span.
    pub(super) owner: Span,
}

struct Walk<'a, 'b> {
    text: &'a str,
    imports: &'b mut Imports,
    hides_code: bool,
    survey: Survey<'a>,
    ancestors: Vec<AstKind<'a>>,
    functions: Vec<Span>,
    last_this: Option<u32>,
}

impl<'a> Survey<'a> {
    pub(super) fn of(
        statement: &Statement<'a>,
        text: &'a str,
        imports: &mut Imports,
        hides_code: bool,
    ) -> Self {
        let mut walk = Walk {
            text,
            imports,
            hides_code,
            survey: Self::default(),
            ancestors: Vec::new(),
            functions: Vec::new(),
            last_this: None,
        };
        walk.visit_statement(statement);
        walk.survey
    }

    pub(super) fn hidden_at(&self, position: u32) -> Option<&Hidden> {
        let next = self.hidden.get(self.hidden.partition_point(|hidden| hidden.span.end <= position));
        next.filter(|hidden| hidden.span.start <= position)
    }

    /// Whether running it can change the type that a variable has in later statements.
    pub(super) fn steers_flow(&self) -> bool {
        self.narrowings.iter().any(|(_, function)| function.is_none())
    }
}

impl<'a> Visit<'a> for Walk<'a, '_> {
    fn enter_node(&mut self, kind: AstKind<'a>) {
        let start = kind.span().start;
        self.survey.nodes.push((start, kind.ty() as u8));
        match kind {
            AstKind::IdentifierReference(name) => self.note_use(start, Place::OWN.child(&name.name)),
            AstKind::BindingIdentifier(name) => {
                self.survey.bindings.push((start, name.name.as_str(), self.functions.last().copied()));
            }
            AstKind::ThisExpression(_) | AstKind::Super(_) => self.last_this = Some(start),
            AstKind::JSXElement(_) | AstKind::JSXFragment(_) => {
                self.survey.uses.push((start, Place::OWN.child("React")))
            }
            AstKind::CallExpression(call) => self.note_call(call),
            // In JavaScript, a comment before it declares the member.
            AstKind::ExpressionStatement(statement) if statement.expression.is_member_expression() => {
                self.note_extension(&statement.expression);
            }
            AstKind::ImportExpression(import) => {
                if let Some(name) = literal(&import.source) {
                    let place = self.import("import", import.options.as_ref().map(GetSpan::span), name);
                    self.survey.uses.push((start, place));
                }
            }
            AstKind::TSImportType(import) => {
                let place = self.import(
                    "from",
                    import.options.as_ref().map(|options| options.span),
                    &import.source.value,
                );
                let name = import.qualifier.as_ref().map(first_name).filter(|name| *name != "default");
                self.survey.uses.push((start, name.map_or(place, |name| place.child(name))));
            }
            AstKind::TSExternalModuleReference(reference) => {
                let place = self.import("require", None, &reference.expression.value);
                self.survey.uses.push((start, place));
            }
            // An assertion before a comma narrows too.
            AstKind::AssignmentExpression(_)
            | AstKind::UpdateExpression(_)
            | AstKind::SequenceExpression(_)
            | AstKind::YieldExpression(_)
            | AstKind::StaticBlock(_) => self.note_narrowing(start),
            AstKind::Function(_) | AstKind::ArrowFunctionExpression(_) => {
                // The body of a function that is called on the spot is part of the control flow around it.
                if self.is_called(kind.span()) {
                    self.note_narrowing(start);
                }
                self.functions.push(kind.span());
            }
            _ => {}
        }
        self.ancestors.push(kind);
    }

    fn leave_node(&mut self, kind: AstKind<'a>) {
        self.ancestors.pop();
        let body = match kind {
            AstKind::Function(function) => {
                function.body.as_ref().filter(|_| self.has_declared_result(function)).map(|body| body.span)
            }
            AstKind::ArrowFunctionExpression(arrow) => arrow.return_type.as_ref().map(|_| arrow.body.span()),
            AstKind::PropertyDefinition(property) if property.type_annotation.is_some() => {
                return property.value.iter().for_each(|value| self.hide(value.span(), value.span()));
            }
            AstKind::VariableDeclarator(variable) => {
                let value = self.irrelevant_value(variable).or_else(|| self.widened_literal(variable));
                return value.into_iter().for_each(|value| self.hide(value, value));
            }
            _ => return,
        };
        self.functions.pop();
        if let Some(body) = body.filter(|_| !self.is_called(kind.span())) {
            self.hide(body, kind.span());
        }
    }

    fn visit_simple_assignment_target(&mut self, target: &SimpleAssignmentTarget<'a>) {
        let inner = target.get_expression().map(Expression::get_inner_expression);
        match (target, inner) {
            (SimpleAssignmentTarget::AssignmentTargetIdentifier(name), _)
            | (_, Some(Expression::Identifier(name))) => {
                self.survey.assigned.push((name.span.start, name.name.as_str()));
            }
            _ => target
                .as_member_expression()
                .into_iter()
                .for_each(|member| self.note_extension(member.object())),
        }
        walk::walk_simple_assignment_target(self, target);
    }

    fn visit_assignment_target_property_identifier(
        &mut self,
        target: &AssignmentTargetPropertyIdentifier<'a>,
    ) {
        self.survey.assigned.push((target.span.start, target.binding.name.as_str()));
        walk::walk_assignment_target_property_identifier(self, target);
    }
}

impl<'a> Walk<'a, '_> {
    /// With the members that are taken from it at once. A module's `default` can be the module itself.
    fn note_use(&mut self, start: u32, place: Place) {
        let members = self.ancestors.iter().rev().map_while(|ancestor| match ancestor {
            AstKind::StaticMemberExpression(member) => Some(member.property.name.as_str()),
            AstKind::TSQualifiedName(name) => Some(name.right.name.as_str()),
            AstKind::JSXMemberExpression(member) => Some(member.property.name.as_str()),
            _ => None,
        });
        let place = members.take_while(|name| *name != "default").take(3).fold(place, Place::child);
        self.survey.uses.push((start, place));
    }

    fn note_call(&mut self, call: &'a CallExpression<'a>) {
        if let Some(name) = required(call) {
            self.survey.calls_require = true;
            let place = self.import("require", None, name);
            return self.note_use(call.span.start, place);
        }
        let first = call.arguments.first().and_then(Argument::as_expression);
        match call.callee.get_member_expr().and_then(|member| member.static_property_name()) {
            // They add to an array whose type evolves.
            Some("push" | "unshift") => self.note_narrowing(call.span.start),
            Some("defineProperty") => first.into_iter().for_each(|object| self.note_extension(object)),
            _ => {}
        }
    }

    fn note_narrowing(&mut self, start: u32) {
        self.survey.narrowings.push((start, self.functions.last().copied()));
    }

    fn note_extension(&mut self, object: &Expression<'a>) {
        self.survey.extended.extend(root(object).map(|name| (name, self.functions.is_empty())));
    }

    fn import(&mut self, form: &str, options: Option<Span>, name: &str) -> Place {
        self.imports
            .add(&format!("{form}{}", options.map_or("", |options| options.source_text(self.text))), name)
    }

    fn is_called(&self, function: Span) -> bool {
        let parent =
            self.ancestors.iter().rev().find(|ancestor| !matches!(ancestor, AstKind::TSNonNullExpression(_)));
        matches!(parent, Some(AstKind::CallExpression(call)) if call.callee.span().contains_inclusive(function))
    }

    fn has_declared_result(&self, function: &Function<'a>) -> bool {
        let is_inferred_from_constructor = |member: &ClassElement<'a>| match member {
            ClassElement::PropertyDefinition(it) => it.type_annotation.is_none() && it.value.is_none(),
            ClassElement::AccessorProperty(it) => it.type_annotation.is_none() && it.value.is_none(),
            _ => false,
        };
        match self.ancestors[..] {
            [.., AstKind::ClassBody(class), AstKind::MethodDefinition(method)] => match method.kind {
                MethodDefinitionKind::Constructor => !class.body.iter().any(is_inferred_from_constructor),
                MethodDefinitionKind::Set => true,
                MethodDefinitionKind::Get | MethodDefinitionKind::Method => function.return_type.is_some(),
            },
            // What a generator expression yields decides when it takes part in inference, as `this` does.
            _ => function.return_type.is_some() && !(function.generator && function.is_expression()),
        }
    }

    /// Any other annotation could name a union, which the value narrows, as it does the names of a pattern.
    fn irrelevant_value(&self, variable: &VariableDeclarator<'a>) -> Option<Span> {
        let (declared, value) =
            (&variable.type_annotation.as_ref()?.type_annotation, variable.init.as_ref()?.span());
        let mut inside = self.survey.narrowings.iter().rev().take_while(|(start, _)| *start >= value.start);
        let is_irrelevant = variable.id.is_binding_identifier()
            && matches!(declared, TSType::TSFunctionType(_) | TSType::TSTypeLiteral(_))
            && !inside.any(|(_, function)| *function == self.functions.last().copied());
        is_irrelevant.then_some(value)
    }

    /// `let a = "1.0"` is a string, whatever the text. A value of any other kind stays in sight, and so differs.
    fn widened_literal(&self, variable: &VariableDeclarator<'a>) -> Option<Span> {
        let is_mutable = matches!(self.ancestors.last(), Some(AstKind::VariableDeclaration(all)) if all.kind == VariableDeclarationKind::Let);
        let is_widened =
            is_mutable && variable.id.is_binding_identifier() && variable.type_annotation.is_none();
        variable
            .init
            .as_ref()
            .filter(|value| is_widened && matches!(value, Expression::StringLiteral(_)))
            .map(GetSpan::span)
    }

    fn hide(&mut self, span: Span, owner: Span) {
        if !self.hides_code {
            return;
        }
        let is_declared = match self.ancestors.last() {
            Some(AstKind::MethodDefinition(_) | AstKind::ClassBody(_)) => true,
            Some(AstKind::ExportDeclaration(_) | AstKind::VariableDeclaration(_)) | None => {
                self.functions.is_empty()
            }
            Some(_) => false,
        };
        let hidden = &mut self.survey.hidden;
        hidden.truncate(hidden.partition_point(|inner| inner.span.start < span.start));
        let shows_this = !is_declared && self.last_this.is_some_and(|this| this >= span.start);
        hidden.push(Hidden { span, shows_this, owner });
    }
}

/// The module's name, if the call is `require("name")`.
pub(super) fn required<'a>(call: &CallExpression<'a>) -> Option<&'a str> {
    let [argument] = &call.arguments[..] else { return None };
    literal(argument.as_expression()?).filter(|_| call.callee.is_specific_id("require"))
}

/// `a`, for `a.b[c].d`.
fn root<'a>(mut expression: &Expression<'a>) -> Option<&'a str> {
    while let Some(member) = expression.as_member_expression() {
        expression = member.object();
    }
    Some(expression.get_identifier_reference()?.name.as_str())
}

fn literal<'a>(expression: &Expression<'a>) -> Option<&'a str> {
    match expression {
        Expression::StringLiteral(string) => Some(string.value.as_str()),
        Expression::TemplateLiteral(template) => Some(template.single_quasi()?.as_str()),
        _ => None,
    }
}

fn first_name<'a>(mut qualifier: &TSImportTypeQualifier<'a>) -> &'a str {
    loop {
        match qualifier {
            TSImportTypeQualifier::Identifier(name) => return name.name.as_str(),
            TSImportTypeQualifier::QualifiedName(name) => qualifier = &name.left,
        }
    }
}
