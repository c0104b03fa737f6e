//! The generators of web frameworks and of Prisma, found by a package's dependencies.

use lspsteer_core::{RelPath, Snapshot};
use lspsteer_tree::PathPatterns;

use super::generator::{Generator, Output, PrivateRun};
use crate::plan::{folder_of, own_files};
use crate::typescript::{Manifests, has_kit_in_vite};

/// Lists are divided by spaces, and patterns are in the style of `.gitignore`.
struct Framework {
    package: &'static str,
    /// One of these shows an application, and not a library that only depends on the package.
    application: &'static str,
    command: &'static str,
    reads: &'static str,
    lists: &'static str,
    /// The first is always written.
    outputs: &'static str,
    signs: &'static [&'static str],
    marker: Option<&'static str>,
}

const FRAMEWORKS: [Framework; 4] = [
    Framework {
        package: "@sveltejs/kit",
        application: "/svelte.config.* /src/app.html",
        command: "svelte-kit sync",
        reads: "/svelte.config.* /vite.config.* /.env* /src/env.* +page.*s +layout.*s +page.server.* +layout.server.*",
        lists: "+* /src/params /static",
        outputs: ".svelte-kit/types .svelte-kit",
        signs: &["$types", "$env/", "$app/types", "$app/paths"],
        marker: None,
    },
    Framework {
        package: "next",
        application: "/next.config.* /app /src/app /pages /src/pages",
        command: "next typegen",
        reads: "/next.config.*",
        lists: "page.* layout.* route.* default.* /pages /src/pages",
        outputs: ".next/types .next next-env.d.ts",
        signs: &["PageProps<", "LayoutProps<", "RouteContext<", "href"],
        marker: Some("next/dist/cli/next-typegen.js"),
    },
    Framework {
        package: "nuxt",
        application: "/nuxt.config.*",
        command: "nuxt prepare",
        reads: "/nuxt.config.* /package.json composables utils stores /shared /modules",
        lists: "*.vue *.ts *.js",
        outputs: ".nuxt",
        signs: &[],
        marker: None,
    },
    Framework {
        package: "astro",
        application: "/astro.config.*",
        command: "astro sync",
        reads: "/astro.config.* /src/content.config.* /src/content/config.* /src/live.config.*",
        lists: "/src/actions /src/content",
        outputs: ".astro",
        signs: &["astro:content", "astro:env", "astro:actions"],
        marker: None,
    },
];

pub(super) fn find(snapshot: &Snapshot) -> Vec<Generator> {
    let manifests = Manifests::read(snapshot);
    let mut generators = Vec::new();
    for folder in manifests.by_folder.keys() {
        let used = FRAMEWORKS.iter().filter(|framework| {
            manifests.declares(folder, framework.package)
                || (framework.package == "@sveltejs/kit" && has_kit_in_vite(snapshot, folder))
        });
        generators.extend(used.filter_map(|framework| of_framework(snapshot, folder, framework)));
    }
    let schemas =
        snapshot.files().keys().filter(|path| path.extension() == "prisma" && !snapshot.is_generated(path));
    generators.extend(schemas.filter_map(|schema| of_prisma(snapshot, manifests.nearest(schema)?, schema)));
    generators
}

fn of_framework(snapshot: &Snapshot, folder: &RelPath, framework: &Framework) -> Option<Generator> {
    let outputs = framework.outputs.split(' ').filter_map(|output| folder.join(output));
    let mut generator = Generator {
        folder: folder.clone(),
        command: framework.command.split(' ').map(str::to_owned).collect(),
        reads: patterns(framework.application),
        lists: patterns(framework.lists),
        output: Output::Paths(
            outputs.filter(|output| own_files(snapshot, output).next().is_none()).collect(),
        ),
        has_committed_output: false,
        signs: framework.signs,
        is_optional: framework.marker.is_some(),
        private_run: Some(PrivateRun { marker: framework.marker, ..PrivateRun::default() }),
    };
    own_files(snapshot, folder).find(|path| generator.reads_content(path))?;
    generator.reads = patterns(framework.reads);
    Some(generator).filter(|generator| !generator.paths().is_empty())
}

/// `schema` is a file that may have the client's `generator` block.
fn of_prisma(snapshot: &Snapshot, folder: &RelPath, schema: &RelPath) -> Option<Generator> {
    let text = snapshot.text(schema)?;
    let mut blocks =
        text.split("generator ").skip(1).filter_map(|block| block.split('}').next()?.split_once('{'));
    let (name, block) = blocks
        .find(|(_, block)| value(block, "provider").is_some_and(|name| name.starts_with("prisma-client")))?;
    let output = value(block, "output").and_then(|output| folder_of(schema).join(output));
    let output = output.filter(|output| !output.as_str().split('/').any(|name| name == "node_modules"));
    // A copy that Prisma put beside its client.
    if output.as_ref().is_some_and(|output| schema.is_in(output))
        || folder_of(schema).join("index.d.ts").is_some_and(|path| snapshot.contains(&path))
    {
        return None;
    }
    // With no output of its own, it writes among the installed packages.
    let is_private = output.is_some();
    // It would download any engine that it lacks, even the one for migrations, which it does not run.
    let no_engine = [
        ("PRISMA_SCHEMA_ENGINE_BINARY", "package.json".to_owned()),
        ("PRISMA_ENGINES_MIRROR", "none:".to_owned()),
    ];
    Some(Generator {
        folder: folder.clone(),
        command: vec!["prisma".into(), "generate".into()],
        reads: patterns("*.prisma"),
        lists: patterns(""),
        output: output
            .map_or_else(|| Output::PrismaClient(folder_of(schema)), |output| Output::Paths(vec![output])),
        has_committed_output: false,
        signs: &[],
        is_optional: false,
        private_run: is_private.then(|| PrivateRun {
            arguments: vec![format!("--generator={}", name.trim())],
            variables: no_engine.into(),
            marker: None,
        }),
    })
}

fn value<'a>(block: &'a str, key: &str) -> Option<&'a str> {
    block.lines().find_map(|line| {
        line.trim()
            .strip_prefix(key)?
            .trim_start()
            .strip_prefix('=')?
            .trim()
            .strip_prefix('"')?
            .split('"')
            .next()
    })
}

fn patterns(list: &str) -> PathPatterns {
    PathPatterns::new(&Vec::from_iter(list.split_whitespace().map(str::to_owned)))
        .expect("the patterns are constants")
}
