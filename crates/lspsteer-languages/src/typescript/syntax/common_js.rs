//! The assignments by which CommonJS exports.

use oxc_ast::ast::{Expression, MemberExpression, ObjectPropertyKind, Statement};

pub(super) enum Assigned<'a> {
    /// `module.exports = { a, b: c }`, as pairs of the file's own name and the exported one.
    Names(Vec<(&'a str, &'a str)>),
    /// `exports.a = value`, where the value is no further assignment.
    Member(&'a str),
    /// Anything else, to `module.exports` or to a member of it.
    Other,
}

pub(super) fn assigned<'a>(statement: &Statement<'a>) -> Option<Assigned<'a>> {
    let Statement::ExpressionStatement(statement) = statement else { return None };
    let Expression::AssignmentExpression(assignment) = &statement.expression else { return None };
    let target = assignment.left.as_member_expression()?;
    let is_plain = assignment.operator.is_assign() && !assignment.right.is_assignment();
    let object = target.object();
    if is_module_exports(target) {
        Some(names(&assignment.right).filter(|_| is_plain).map_or(Assigned::Other, Assigned::Names))
    } else if object.is_specific_id("exports") || object.as_member_expression().is_some_and(is_module_exports)
    {
        let name = target.static_property_name().filter(|name| is_plain && *name != "__esModule");
        Some(name.map_or(Assigned::Other, Assigned::Member))
    } else {
        None
    }
}

fn is_module_exports(member: &MemberExpression<'_>) -> bool {
    member.is_specific_member_access("module", "exports")
}

fn names<'a>(value: &Expression<'a>) -> Option<Vec<(&'a str, &'a str)>> {
    let Expression::ObjectExpression(object) = value else { return None };
    let pairs = object.properties.iter().map(|property| {
        let ObjectPropertyKind::ObjectProperty(property) = property else { return None };
        let Expression::Identifier(own) = &property.value else { return None };
        let oxc_ast::ast::PropertyKey::StaticIdentifier(exported) = &property.key else { return None };
        Some((own.name.as_str(), exported.name.as_str()))
    });
    pairs.collect()
}
