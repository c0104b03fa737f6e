//! Names as a model writes them (`findUser`, `Cart.total`, `cart::Cart::total()`), and how alike two are.

use super::words::{Receiver, is_word_character, receiver, words};
use crate::{RelPath, quote};

/// The parts of a qualified name. There is always at least one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name(Vec<String>);

/// How well a name fits a declaration. The best comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// It names the declaration with all its containers.
    Whole,
    /// It leaves out some containers: `total` for `Cart.total`.
    Ending,
}

impl Name {
    /// Reads a name from a model or from a server's outline. `None` if there is no name in it.
    pub fn parse(text: &str) -> Option<Self> {
        // Go writes a method as `(*Cart).Total`; brackets anywhere else hold arguments.
        let text = match text.trim().strip_prefix('(') {
            Some(method) => method.trim_start_matches('*').replacen(')', "", 1),
            None => text.to_owned(),
        };
        let mut depth = 0;
        let outside_brackets = text.chars().filter(|character| {
            let is_outside = depth == 0 && !"(<[`".contains(*character);
            depth += i32::from("(<[".contains(*character));
            depth -= i32::from(depth > 0 && ")>]".contains(*character));
            is_outside
        });
        let text: String = outside_brackets.collect();
        // `class Cart` and `impl Display for Cart` both mean Cart.
        let parts = text.split_whitespace().last()?.split(['.', ':', '#']);
        let parts: Vec<String> = parts
            .map(|part| part.trim_start_matches(['&', '@']))
            .filter(|part| !part.is_empty() && *part != "prototype")
            .map(str::to_owned)
            .collect();
        (!parts.is_empty()).then_some(Self(parts))
    }

    /// The name as it is written at a use: `total` for `Cart.total`.
    pub fn last(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// What must stand just before the last part: `Cart` for `Cart.total`.
    pub fn qualifier(&self) -> Option<&str> {
        self.0.iter().rev().nth(1).map(String::as_str)
    }

    /// Whether the word at `offset` follows this name's qualifier, if it has one.
    pub fn is_qualified_at(&self, text: &str, offset: usize) -> bool {
        let Some(qualifier) = self.qualifier() else { return true };
        matches!(receiver(text, offset), Some(Receiver::Name(word)) if word.text == qualifier)
    }

    /// All parts but the last.
    pub fn owner(&self) -> &[String] {
        &self.0[..self.0.len() - 1]
    }

    pub fn into_parts(self) -> Vec<String> {
        self.0
    }

    /// Whether this names the declaration `declared` in `path`. Leading parts may name its module.
    pub fn fit(&self, path: &RelPath, declared: &[String]) -> Option<Fit> {
        if let Some(modules) = self.0.strip_suffix(declared) {
            let mut folders = path.as_str().split(['/', '.']);
            let mut modules = modules.iter().filter(|module| *module != "crate");
            return modules.all(|module| folders.any(|folder| folder == module)).then_some(Fit::Whole);
        }
        declared.ends_with(&self.0).then_some(Fit::Ending)
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&quote(&self.0.join("."), 120))
    }
}

/// Whether a server can be given `text` as the new name for `old`. Lisps allow far more than letters.
pub fn can_replace(old: &str, text: &str) -> bool {
    let is_plain = |name: &str| words(name).next().is_some_and(|word| word.text == name);
    let is_allowed = |character: char| is_word_character(character) || old.contains(character);
    is_plain(text.strip_prefix("r#").unwrap_or(text)) || (!is_plain(old) && text.chars().all(is_allowed))
}

/// From 0 to 1; above 0.5 only for a likely slip.
pub fn likeness(wanted: &str, name: &str) -> f64 {
    let (wanted, name) = (fold(wanted), fold(name));
    let (shorter, longer) = if wanted.len() < name.len() { (&wanted, &name) } else { (&name, &wanted) };
    if shorter.len() >= 3 && longer.contains(shorter.as_str()) {
        return 0.5 + 0.5 * shorter.len() as f64 / longer.len() as f64;
    }
    if longer.len() >= 2 * shorter.len() {
        return 0.0;
    }
    1.0 - strsim::osa_distance(&wanted, &name) as f64 / longer.chars().count() as f64
}

/// The likely slips among `names`, the likeliest first.
pub fn nearest<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let scored = names.into_iter().map(|name| (likeness(wanted, name), name));
    let mut near: Vec<_> = scored.filter(|(score, _)| *score > 0.5).collect();
    near.sort_by(|left, right| right.0.total_cmp(&left.0).then(left.1.cmp(right.1)));
    near.into_iter().map(|(_, name)| name).collect()
}

/// Puts the likely slips for `wanted` first, and leaves the rest in their order.
pub fn sort_nearest_first<T>(items: &mut [T], wanted: &str, name: impl Fn(&T) -> &str) {
    let score = |item: &T| likeness(wanted, name(item)).max(0.5);
    items.sort_by(|left, right| score(right).total_cmp(&score(left)));
}

/// Whether a search for `query` should list `name`.
pub fn matches_query(query: &str, name: &str) -> bool {
    fold(name).contains(&fold(query))
}

/// `findUser`, `find_user` and `FIND_USER` become one.
fn fold(name: &str) -> String {
    name.chars().filter(|character| *character != '_').flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(text: &str) -> Vec<String> {
        Name::parse(text).unwrap().into_parts()
    }

    #[test]
    fn every_spelling_of_a_method_is_one_name() {
        for text in ["Cart.total", "Cart::total", "Cart#total", "(*Cart[T]).total", "`Cart<T>.total(a, b)`"] {
            assert_eq!(parts(text), ["Cart", "total"], "{text}");
        }
        assert_eq!(parts("impl<T> From<Vec<T>> for Cart<T>"), ["Cart"]);
        assert_eq!(Name::parse(" . "), None);
    }

    #[test]
    fn a_qualifier_names_a_container_or_a_module() {
        let path = RelPath::new("shop/basket/cart.py").unwrap();
        let fit = |text| Name::parse(text).unwrap().fit(&path, &parts("Cart.total"));
        assert_eq!(fit("Cart.total"), Some(Fit::Whole));
        assert_eq!(fit("shop.cart.Cart.total"), Some(Fit::Whole));
        assert_eq!(fit("total"), Some(Fit::Ending));
        assert_eq!((fit("Order.total"), fit("other.Cart.total"), fit("Cart")), (None, None, None));
    }

    #[test]
    fn the_nearest_names_are_slips_only() {
        let names = ["findUsers", "find_user", "fetchOrder", "fnidUser", "id"];
        assert_eq!(nearest("findUser", names), ["find_user", "findUsers", "fnidUser"]);
    }

    #[test]
    fn a_new_name_is_one_name() {
        assert!(can_replace("old", "größe") && can_replace("list->set", "seq->set"));
        assert!(["a b", "a.b", "1a", "a;\n"].iter().all(|text| !can_replace("old", text)));
    }
}
