// Gives tsserver the view of `.vue` files that the project's own vue-tsc has, from the packages behind vue-tsc.
"use strict";

const { createRequire } = require("module");

module.exports = ({ typescript: ts }) => {
  // tsserver calls this function anew for each project.
  let plugin;
  return {
    create(info) {
      try {
        const holder = {};
        plugin = load(ts, info.project, holder);
        const service = plugin.create(info);
        const isLost = () => holder.file && !info.project.containsFile(holder.file);
        return refusing(service, () => isLost() && "the component that held vue-tsc's own types is gone");
      } catch (error) {
        plugin = undefined;
        return refusing(info.languageService, () => `vue-tsc's packages could not be loaded: ${error.message}`);
      }
    },
    getExternalFiles: (project, updateLevel) => plugin?.getExternalFiles(project, updateLevel) ?? [],
  };
};

// Version 2.0 puts its own types into the first component that it reads, which `holder` is to name.
function load(ts, project, holder) {
  const paths = [project.getCurrentDirectory(), process.cwd(), ts.sys.getExecutingFilePath()];
  const fromVueTsc = createRequire(require.resolve("vue-tsc/package.json", { paths }));
  const vue = fromVueTsc("@vue/language-core");
  if (/^(0|1|2\.0)\./.test(fromVueTsc("./package.json").version) && !vue.createVueLanguagePlugin2) {
    throw new Error("that takes version 2.0.29 or later");
  }
  const volar = fromVueTsc("@volar/typescript/lib/quickstart/createLanguageServicePlugin");
  const factory = volar.createLanguageServicePlugin(() => {
    const { vueOptions } =
      project.projectKind === ts.server.ProjectKind.Configured
        ? vue.createParsedCommandLine(ts, ts.sys, project.getProjectName())
        : vue.createParsedCommandLineByJson(ts, ts.sys, project.getCurrentDirectory(), {});
    vue.writeGlobalTypes?.(vueOptions, ts.sys.writeFile);
    const [options, asName] = [project.getCompilationSettings(), (file) => file];
    const plugin = vue.createVueLanguagePlugin2
      ? vue.createVueLanguagePlugin2(ts, asName, (file) => (holder.file = file), options, vueOptions)
      : vue.createVueLanguagePlugin(ts, options, vueOptions, asName);
    return { languagePlugins: [plugin] };
  });
  return factory({ typescript: ts });
}

// While there is a reason, there are no diagnostics. tsserver would go on, and report errors that vue-tsc does not.
function refusing(service, reason) {
  const guarded = (name) => (...given) => {
    const found = service[name](...given);
    if (reason()) throw new Error(reason());
    return found;
  };
  const names = ["getSyntacticDiagnostics", "getSemanticDiagnostics"];
  return new Proxy(service, { get: (own, name) => (names.includes(name) ? guarded(name) : own[name]) });
}
