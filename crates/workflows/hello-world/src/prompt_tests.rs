use workhorse_engine::testing::Gallery;

#[test]
fn every_prompt_reads_as_its_snapshot_and_stored_names_are_kept() {
    let repo = tempfile::tempdir().unwrap();
    let mut gallery = Gallery::new(&crate::registry(), repo.path()).unwrap();
    let (name, text) = gallery.render(&crate::Greet { name: "Zoé", letters: 3 }).unwrap();
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
    gallery.stored_names().check(concat!(env!("CARGO_MANIFEST_DIR"), "/stored-names.txt")).unwrap();
    gallery.finish().unwrap();
}
