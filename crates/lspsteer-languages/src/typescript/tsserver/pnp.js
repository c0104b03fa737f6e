// Runs a program of TypeScript under Yarn Plug'n'Play. Its arguments are the project's root and that program.
const [project] = process.argv.splice(1, 1);
const tree = process.cwd();
const loader = require("module");
const { findPnpApi } = loader;

const isIn = (file, folder) => `${file}/`.startsWith(`${folder}/`);
const inProject = (file) => (isIn(file, tree) ? project + file.slice(tree.length) : file);

// Yarn knows only the project's paths. In a copy of the project, a workspace must still be the copy's.
function forCopy(api) {
  const inTree = (file) => {
    const real = file && (api.resolveVirtual(file) ?? file);
    const isWorkspace = real && isIn(real, project) && !/\/\.yarn\/|\.zip\//.test(real.slice(project.length));
    return isWorkspace && isIn(file, project) ? tree + file.slice(project.length) : file;
  };
  return {
    ...api,
    findPackageLocator: (file) => api.findPackageLocator(inProject(file)),
    resolveToUnqualified: (name, issuer, options) =>
      inTree(api.resolveToUnqualified(name, inProject(issuer), options)),
  };
}

// Yarn's tsserver asks where the loader is, to watch it. It does so before it can send an event, and crashes.
function withoutLoader(api) {
  return { ...api, resolveRequest: (name, ...rest) => (name === "pnpapi" ? null : api.resolveRequest(name, ...rest)) };
}

loader.findPnpApi = (file) => {
  const api = findPnpApi(inProject(String(file)));
  return api && withoutLoader(tree === project ? api : forCopy(api));
};
require(process.argv[1]);
