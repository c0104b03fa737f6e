//! The types at an error, and on changed lines. A question that fails or is late costs only its own fact.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use futures_util::future::join_all;
use lspsteer_core::lookup::words::{self, CallSite, Receiver, Word};
use lspsteer_core::lookup::{Completion, Location, names, signatures};
use lspsteer_core::{Diagnostic, Gap, Lines, Position, RelPath, TypeFact, View};
use tokio::time::{Instant, timeout_at};

use super::{Asker, Relation};
use crate::Session;

/// How many members get their types. The rest are only named, and a note has room for few of them.
const MEMBERS: usize = 8;
const NAMES_IN_SCOPE: usize = 24;

/// A file that is open in the server, read for facts.
struct Source<'a> {
    asker: &'a Asker<'a>,
    path: &'a RelPath,
    text: &'a str,
    lines: Lines<'a>,
}

/// The type inside a wrapper such as `Promise`, whose members are what the code was after.
struct Wrapped {
    name: String,
    /// The files that may spell its name.
    files: Vec<RelPath>,
}

impl Session {
    /// The callee, the receiver, the enclosing function and the one clear quick fix at a diagnostic, as
    /// far as they are known by `deadline`.
    pub async fn types_at(
        &mut self,
        view: &View,
        path: &RelPath,
        diagnostic: &Diagnostic,
        deadline: Instant,
    ) -> Result<Vec<TypeFact>, Gap> {
        let asker = self.asker(view, std::slice::from_ref(path)).await?;
        let source = Source::new(&asker, path);
        let (types, enclosing) = tokio::join!(
            timeout_at(deadline, source.types(diagnostic)),
            timeout_at(deadline, source.enclosing(diagnostic.range.start)),
        );
        let (mut facts, wrapped) = types.unwrap_or_default();
        // Last, since a server may have to index the project's exports, and answers nothing else meanwhile.
        let fix = timeout_at(deadline, asker.clear_fix(path, diagnostic)).await;
        let fix = fix.map(|title| title.map(TypeFact::Fix));
        if let Some(wrapped) = wrapped {
            let members = timeout_at(deadline, self.wrapped_members(view, wrapped, diagnostic, path)).await;
            facts.extend(members.unwrap_or(Ok(None))?);
        }
        facts.extend([enclosing, fix].into_iter().flatten().flatten());
        Ok(facts)
    }

    /// The enclosing function, and the callees and bindings that are used on these lines.
    pub async fn types_in_scope(
        &mut self,
        view: &View,
        path: &RelPath,
        lines: RangeInclusive<u32>,
        deadline: Instant,
    ) -> Result<Vec<TypeFact>, Gap> {
        let asker = self.asker(view, std::slice::from_ref(path)).await?;
        let source = Source::new(&asker, path);
        let start = source.lines.offset(Position { line: *lines.start(), column: 1 });
        let end = source.lines.offset(Position { line: *lines.end(), column: u32::MAX }).max(start);
        let mut seen = HashSet::new();
        let used: Vec<_> = words::words(&source.text[start..end])
            .map(|word| Word { offset: start + word.offset, ..word })
            .filter(|word| words::is_code(source.text, word.offset) && seen.insert(word.text))
            .take(2 * NAMES_IN_SCOPE)
            .collect();
        let first = used.first().map_or(start, |word| word.offset);
        let (enclosing, used) = tokio::join!(
            timeout_at(deadline, source.enclosing(source.lines.position(first))),
            join_all(used.iter().map(|word| timeout_at(deadline, source.use_of(*word)))),
        );
        Ok([enclosing].into_iter().chain(used).flatten().flatten().take(NAMES_IN_SCOPE).collect())
    }

    async fn wrapped_members(
        &mut self,
        view: &View,
        Wrapped { name, mut files }: Wrapped,
        diagnostic: &Diagnostic,
        path: &RelPath,
    ) -> Result<Option<TypeFact>, Gap> {
        let asker = self.asker(view, &files).await?;
        let mut declaration = None;
        for file in &files {
            declaration = Source::new(&asker, file).definition_of_type(&name).await;
            if declaration.is_some() {
                break;
            }
        }
        let Some(declaration) = declaration else { return Ok(None) };
        let Some(declaring) = declaration.path() else { return Ok(None) };
        files.push(declaring.clone());
        let asker = self.asker(view, &files).await?;
        let wanted = asker.lines(path).slice(diagnostic.range);
        let members =
            Source::new(&asker, declaring).declared_members(&name, declaration.range.start, wanted).await;
        Ok((!members.is_empty()).then_some(TypeFact::Receiver { type_name: name, members }))
    }
}

impl<'a> Source<'a> {
    fn new(asker: &'a Asker<'a>, path: &'a RelPath) -> Self {
        Self { asker, path, text: asker.text(path), lines: asker.lines(path) }
    }

    async fn types(&self, diagnostic: &Diagnostic) -> (Vec<TypeFact>, Option<Wrapped>) {
        if diagnostic.is_syntax {
            return (Vec::new(), None);
        }
        let (start, end) =
            (self.lines.offset(diagnostic.range.start), self.lines.offset(diagnostic.range.end));
        let word = words::word_at(self.text, start).filter(|word| word.offset == start);
        if let Some(member) = word.filter(|word| words::mentions(&diagnostic.message, word.text))
            && let Some(receiver) = words::receiver(self.text, start)
        {
            return self.member_facts(receiver, member, &diagnostic.message).await;
        }
        let own_call = self.first_call(start, end);
        // An error on nothing but a callee's name is about that call, and not about the one around it.
        let is_on_callee = own_call.is_some_and(|call| call.name.end() == end);
        let calls = [own_call, words::enclosing_call(self.text, start).filter(|_| !is_on_callee)];
        let name = word.filter(|word| word.end() == end && own_call.is_none());
        let (callees, binding) = tokio::join!(
            join_all(calls.iter().flatten().map(|call| self.callee_at(*call, &diagnostic.message, start))),
            async { self.binding(name?).await },
        );
        let mut facts: Vec<_> = callees.into_iter().flatten().map(TypeFact::Callee).chain(binding).collect();
        facts.dedup();
        (facts, None)
    }

    /// The first call that the range names; for an error on the left of an assignment, the value's.
    fn first_call(&self, start: usize, end: usize) -> Option<CallSite<'a>> {
        let line = self.text[start..].lines().next()?;
        let mut calls = words::words(line)
            .filter_map(|word| words::call_of(self.text, Word { offset: start + word.offset, ..word }));
        calls.next().filter(|call| {
            let between = self.text.get(end..call.name.offset).unwrap_or_default();
            let is_value = between.contains(" = ") || &self.text[start..end] == "return";
            call.name.offset < end || (is_value && !between.contains(';'))
        })
    }

    async fn member_facts(
        &self,
        receiver: Receiver<'a>,
        member: Word<'a>,
        message: &str,
    ) -> (Vec<TypeFact>, Option<Wrapped>) {
        let (type_name, origin) = match receiver {
            Receiver::Name(name) => {
                let (declaration, origin) = tokio::join!(self.declaration(name.offset), self.origin(name));
                let type_name =
                    declaration.and_then(|declaration| signatures::type_of(name.text, &declaration));
                // A type that is spelled out would only repeat the members.
                (
                    type_name.filter(|type_name| !type_name.contains('{')).or(Some(name.text.to_owned())),
                    origin,
                )
            }
            Receiver::Call(call) => {
                let callee = self.callee(call).await;
                (callee.as_deref().and_then(signatures::return_type).map(str::to_owned), Some(call))
            }
            Receiver::Other => (None, None),
        };
        let inner = type_name.as_deref().and_then(signatures::wrapped_type);
        if let Some(name) = inner.and_then(|inner| words::words(inner).next()) {
            let (callee, definition) = tokio::join!(async { self.callee(origin?).await }, async {
                self.definition(origin?.name.offset).await
            });
            let files = [self.path].into_iter().chain(definition.as_ref().and_then(Location::path));
            let wrapped = Wrapped { name: name.text.to_owned(), files: files.cloned().collect() };
            return (callee.map(TypeFact::Callee).into_iter().collect(), Some(wrapped));
        }
        let mut quoted =
            message.lines().next().unwrap_or_default().split(['\'', '"', '`']).skip(1).step_by(2);
        let is_built_in = quoted
            .find(|name| *name != member.text)
            .or(type_name.as_deref())
            .is_some_and(signatures::is_built_in);
        if is_built_in {
            return (Vec::new(), None);
        }
        let position = self.lines.position(member.offset);
        let offered = self.asker.members(self.path, position, member.text, MEMBERS).await.unwrap_or_default();
        // TypeScript writes `any` for a type that it has no room for.
        let described = |member: Completion| {
            if words::mentions(&member.declaration, "any") { member.name } else { member.declaration }
        };
        let members: Vec<_> = offered.into_iter().map(described).collect();
        let type_name = type_name.unwrap_or_else(|| "members".to_owned());
        (
            (!members.is_empty()).then_some(TypeFact::Receiver { type_name, members }).into_iter().collect(),
            None,
        )
    }

    /// The call that gave a variable its value.
    async fn origin(&self, name: Word<'a>) -> Option<CallSite<'a>> {
        let definition =
            self.definition(name.offset).await.filter(|found| found.path() == Some(self.path))?;
        let start = self.lines.offset(definition.range.start);
        let value = start + self.text[start..].lines().next()?.find("= ")?;
        self.first_call(value, self.text.len())
    }

    async fn callee(&self, call: CallSite<'a>) -> Option<String> {
        self.callee_at(call, "", 0).await
    }

    /// For an error with this message at `offset`.
    async fn callee_at(&self, call: CallSite<'a>, message: &str, offset: usize) -> Option<String> {
        let is_member = self.text[..call.name.offset].ends_with('.');
        if !is_member && self.asker.session.habits.slow_callees.iter().any(|name| name == call.name.text) {
            return None;
        }
        let overloads =
            self.asker.signatures(self.path, self.lines.position(call.arguments)).await.unwrap_or_default();
        let label = match overloads.iter().find(|signature| signature.is_active).or(overloads.first()) {
            Some(active) => active.label.clone(),
            // gopls has no signature help next to a string literal.
            None => self.declaration(call.name.offset).await?,
        };
        let index = signatures::count_arguments(self.text.get(call.arguments..offset).unwrap_or_default());
        let signature = signatures::callee(call.name.text, &label, message, index);
        // With a name that it does not know, a server answers for the call around it.
        let is_own = signature.get(call.name.text.len()..)?.starts_with(['(', '<', '[']);
        is_own.then(|| match overloads.len() {
            0 | 1 => signature,
            count => format!("{signature} (1 of {count} overloads)"),
        })
    }

    /// A variable with its type, unless its own line says as much.
    async fn binding(&self, name: Word<'a>) -> Option<TypeFact> {
        let declaration = signatures::one_line(&self.declaration(name.offset).await?);
        let type_name = signatures::type_of(name.text, &declaration)?;
        let is_news = !self.lines.line(self.lines.position(name.offset).line).contains(&declaration);
        let is_variable = declaration.split([':', '?', ' ']).next() == Some(name.text);
        (is_variable && is_news && !signatures::is_vague(&type_name))
            .then_some(TypeFact::Binding(declaration))
    }

    async fn use_of(&self, name: Word<'a>) -> Option<TypeFact> {
        match words::call_of(self.text, name) {
            Some(call) => self.callee(call).await.map(TypeFact::Callee),
            None => self.binding(name).await,
        }
    }

    async fn enclosing(&self, position: Position) -> Option<TypeFact> {
        if !self.asker.session.tells_enclosing_function {
            return None;
        }
        let outline = self.asker.outline(self.path).await.ok()?;
        let function =
            outline.iter().rfind(|symbol| symbol.is_function() && symbol.range.contains(position))?;
        Some(TypeFact::Enclosing(function.header(&self.lines)))
    }

    async fn definition_of_type(&self, name: &str) -> Option<Location> {
        self.definition(words::occurrences(self.text, name).find(|&at| words::is_code(self.text, at))?).await
    }

    async fn declared_members(&self, name: &str, position: Position, wanted: &str) -> Vec<String> {
        let outline = self.asker.outline(self.path).await.unwrap_or_default();
        let mut members: Vec<_> = outline
            .iter()
            .filter(|symbol| symbol.container() == Some(name))
            .filter(|symbol| {
                !symbol.is_local && symbol.kind != "constructor" && !symbol.name().starts_with("__")
            })
            .collect();
        if members.is_empty() {
            let declaration = self.declaration(self.lines.offset(position)).await.unwrap_or_default();
            return signatures::literal_members(&declaration);
        }
        // The name that was asked for is shown, but a short list reads best in its own order.
        if members.len() > MEMBERS {
            names::sort_nearest_first(&mut members, wanted, |symbol| symbol.name());
        }
        let described = members.iter().take(MEMBERS).map(|symbol| async {
            // At `depth: int = 3`, pyright's hover gives the type of the 3.
            let header = symbol.header(&self.lines);
            let declaration = match header.split_once(" = ") {
                Some((typed, _)) if !symbol.is_function() && typed.contains(": ") => Some(typed.to_owned()),
                _ => self.declaration(self.lines.offset(symbol.position)).await,
            };
            signatures::member(symbol.name(), &declaration.unwrap_or_default())
        });
        let rest = members.iter().skip(MEMBERS).map(|symbol| symbol.name().to_owned());
        join_all(described).await.into_iter().chain(rest).collect()
    }

    async fn declaration(&self, offset: usize) -> Option<String> {
        Some(self.asker.hover(self.path, self.lines.position(offset)).await.ok()??.declaration)
    }

    async fn definition(&self, offset: usize) -> Option<Location> {
        let places = self.asker.places(Relation::Definition, self.path, self.lines.position(offset));
        places.await.ok()?.into_iter().next()
    }
}
