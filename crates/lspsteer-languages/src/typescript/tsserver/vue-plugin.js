// Gives tsserver the view of `.vue` files that the project's own vue-tsc has, from the packages behind vue-tsc.
"use strict";

const { createRequire } = require("module");

module.exports = ({ typescript: ts }) => {
  // tsserver calls this function anew for each project.
  let plugin;
  return {
    create(info) {
      try {
        plugin = load(ts, info.project);
        return plugin.create(info);
      } catch (error) {
        plugin = undefined;
        return refusing(info.languageService, error);
      }
    },
    getExternalFiles: (project, updateLevel) => plugin?.getExternalFiles(project, updateLevel) ?? [],
  };
};

function load(ts, project) {
  const paths = [project.getCurrentDirectory(), process.cwd(), ts.sys.getExecutingFilePath()];
  const fromVueTsc = createRequire(require.resolve("vue-tsc/package.json", { paths }));
  const vue = fromVueTsc("@vue/language-core");
  const volar = fromVueTsc("@volar/typescript/lib/quickstart/createLanguageServicePlugin");
  const factory = volar.createLanguageServicePlugin(() => {
    const { vueOptions } =
      project.projectKind === ts.server.ProjectKind.Configured
        ? vue.createParsedCommandLine(ts, ts.sys, project.getProjectName())
        : vue.createParsedCommandLineByJson(ts, ts.sys, project.getCurrentDirectory(), {});
    const options = project.getCompilationSettings();
    return { languagePlugins: [vue.createVueLanguagePlugin(ts, options, vueOptions, (file) => file)] };
  });
  return factory({ typescript: ts });
}

// tsserver would go on without a plugin that throws, and report each import of a component as an error.
function refusing(service, error) {
  const refuse = () => {
    throw new Error(`vue-tsc's packages could not be loaded: ${error.message}`);
  };
  return { ...service, getSyntacticDiagnostics: refuse, getSemanticDiagnostics: refuse };
}
