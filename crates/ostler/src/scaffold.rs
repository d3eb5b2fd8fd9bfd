//! Creating and removing feature pages and their sections.

use std::path::{Path, PathBuf};

use crate::book::Lock;
use crate::error::refuse;
use crate::graph::{Home, NodeType};
use crate::markdown::{Document, anchor, front_matter_block, one_line};
use crate::paths::{checked_name, is_document, normalize};
use crate::{Book, Error, Result, Written};

/// A plain feature record to create. Empty fields are left out.
#[derive(Debug, Clone, Default)]
pub struct NewFeature {
    /// Its name, and its file's.
    pub slug: String,
    /// Its title.
    pub title: String,
    /// Its folder under the features root.
    pub area: String,
    /// Where the product shows it.
    pub route: String,
}

impl Book {
    /// Writes a page of a file type, with every field empty and the section that it requires.
    pub fn scaffold_page(
        &self,
        node_type: NodeType,
        name: &str,
        service: &str,
        title: Option<&str>,
    ) -> Result<Written> {
        let Home::Page { folder, needs } = node_type.home() else {
            refuse!("a {node_type} is a section, not a page; name the page to add it to");
        };
        let lock = self.lock()?;
        let name = checked_name(name)?;
        let path =
            self.free_page(&lock, &self.paths.feature_book(checked_name(service)?)?.join(folder), name)?;
        let title = one_line(title.unwrap_or(name));
        let front = front_matter_block(&[("type", node_type.name()), ("slug", name), ("title", &title)]);
        let section = needs.map(|heading| format!("\n## {heading}\n")).unwrap_or_default();
        lock.write(&path, &format!("{front}# {title}\n\n{}{section}", empty_fields(node_type)))?;
        Ok(format!("created the {node_type} `{}`", self.paths.relative(&path)).into())
    }

    /// Adds a section, with every field empty, under its container in a page given from the root or the features root.
    pub fn scaffold_section(&self, node_type: NodeType, name: &str, page: &Path) -> Result<Written> {
        let Home::Container(container) = node_type.home() else {
            refuse!("a {node_type} cannot be added to a page; a page of its own needs a service");
        };
        let lock = self.lock()?;
        let candidates =
            [self.paths.root(), self.paths.features_root()].map(|base| normalize(&base.join(page)));
        let missing = || Error::not_found("feature page", &page.to_string_lossy());
        let path = candidates.iter().find(|path| self.is_page(path) && path.is_file()).ok_or_else(missing)?;
        let document = self.document(path)?.ok_or_else(missing)?;

        let name = checked_name(name)?;
        let holds_it = |page: &Document| {
            page.find_section(container)
                .is_some_and(|it| it.children.iter().any(|child| anchor(&child.title) == anchor(name)))
        };
        if holds_it(&document) {
            refuse!("`{}` has the {node_type} `{name}` already", self.paths.relative(path));
        }
        let edit = match document.find_section(container) {
            Some(section) => document.append_section(section, name, &empty_fields(node_type)),
            None => document.append(&format!("## {container}\n\n### {name}\n{}", empty_fields(node_type))),
        };
        lock.write(path, &self.checked_edit(path, &document, [edit], holds_it)?)?;
        Ok(format!("added the {node_type} `{}#{}`", self.paths.relative(path), anchor(name)).into())
    }

    /// Writes a feature record with a new id. `prefix` counts only for a book's first id.
    pub fn create_feature(&self, feature: &NewFeature, prefix: Option<&str>) -> Result<Written> {
        let lock = self.lock()?;
        let (slug, title, area) =
            (checked_name(&feature.slug)?, one_line(&feature.title), feature.area.trim());
        let mut folder = self.paths.features_root().to_owned();
        for part in area.split_terminator('/') {
            folder.push(checked_name(part)?);
        }
        let path = self.free_page(&lock, &folder, slug)?;
        let id = self.next_id(&lock, prefix)?;
        let mut keys = vec![
            ("type", "feature"),
            ("slug", slug),
            ("title", &title),
            ("id", &id),
            ("area", area),
            ("route", &feature.route),
        ];
        keys.retain(|(_, value)| !value.is_empty());
        lock.write(&path, &format!("{}# {title}\n", front_matter_block(&keys)))?;
        Ok(Written { message: format!("created the feature `{slug}` ({id})"), id, ..Written::default() })
    }

    /// Removes the first page with this slug.
    pub fn delete_feature(&self, slug: &str) -> Result<Written> {
        let _lock = self.lock()?;
        let graph = self.graph();
        let page = graph
            .pages()
            .iter()
            .find(|page| page.slug == slug)
            .ok_or_else(|| Error::not_found("feature", slug))?;
        fs_err::remove_file(self.paths.root().join(&page.path))?;
        Ok(format!("deleted `{}`", page.path).into())
    }

    /// The place for a new page, which stays free for as long as the lock is held.
    fn free_page(&self, _: &Lock, folder: &Path, name: &str) -> Result<PathBuf> {
        let path = folder.join(format!("{name}.md"));
        if !is_document(&path) {
            refuse!("`{name}.md` is a reserved name, never a page; choose another");
        }
        if path.exists() {
            refuse!("`{}` exists already", self.paths.relative(&path));
        }
        Ok(path)
    }
}

fn empty_fields(node_type: NodeType) -> String {
    node_type.fields().flat_map(|field| ["- ", field.name, ":\n"]).collect()
}
