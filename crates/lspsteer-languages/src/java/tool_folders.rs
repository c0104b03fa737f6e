//! The cache that Gradle keeps in a project.

use lspsteer_checker::ToolFolders;

pub(crate) struct GradleFolders;

impl ToolFolders for GradleFolders {
    fn is_cache(&self, folder_name: &str) -> bool {
        folder_name == ".gradle"
    }
}
