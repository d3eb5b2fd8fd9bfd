use workhorse_engine::testing::Gallery;

#[test]
fn every_prompt_reads_as_its_snapshot() {
    let repo = tempfile::tempdir().unwrap();
    let mut gallery = Gallery::new(&crate::registry(), repo.path()).unwrap();
    let (name, text) = gallery.render(&crate::Greet { name: "Zoé", letters: 3 }).unwrap();
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
    gallery.finish().unwrap();
}
