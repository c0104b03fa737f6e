//! The inputs of a server that has no judge to name them.

use camino::Utf8PathBuf;
use lspsteer_checker::Inputs;

use super::Server;

impl<State> Server<State> {
    /// The project, and what else the server watches. `None` if that is nothing.
    pub(crate) fn watched_inputs(&self) -> Option<Inputs> {
        let (mut inputs, root) = (self.session.watched(), &self.session.root);
        // A folder above the project, such as the user's home, changes all the time for other reasons.
        let counts = |path: &Utf8PathBuf| !root.starts_with(path) && !path.starts_with(&self.private);
        inputs.files.retain(counts);
        inputs.folders.retain(counts);
        if inputs == Inputs::default() {
            return None;
        }
        inputs.folders.insert(root.clone());
        Some(inputs)
    }
}
