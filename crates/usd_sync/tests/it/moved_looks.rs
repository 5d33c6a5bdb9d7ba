//! What a prim has from its ancestors goes with it into the layer, or else the report says so.

use std::fs;

use hierarchy::{Keep, Parent, Shape, World, clone_subtree, reparent};
use renew_visual::{MaterialBinding, Skin, material_of, posed_points};
use usd_sync::ImportedStage;

use crate::support::{Session, assert_near, causes, layer};

const RIG: &str = r#"
def SkelRoot "Rig" {
    def SkelAnimation "Move" {
        uniform token[] joints = ["A"]; float3[] translations = [(4, 0, 0)]
        quatf[] rotations = [(1, 0, 0, 0)]; half3[] scales = [(1, 1, 1)]
    }
    def Xform "Parts" (apiSchemas = ["SkelBindingAPI"]) {
        rel skel:skeleton = </Rig/Parts/Bones>; rel skel:animationSource = </Rig/Move>
        uniform token[] skel:joints = ["A"]
        int[] primvars:skel:jointIndices = [0, 0] (elementSize = 2)
        float[] primvars:skel:jointWeights = [0.5, 0.5] (elementSize = 2)
        def Skeleton "Bones" {
            uniform token[] joints = ["Still", "A"]
            uniform matrix4d[] bindTransforms = [
                ((1,0,0,0),(0,1,0,0),(0,0,1,0),(0,0,0,1)), ((1,0,0,0),(0,1,0,0),(0,0,1,0),(0,0,0,1))]
        }
        def Mesh "Hat" { point3f[] points = [(0, 2, 0), (0, 3, 0), (1, 3, 0)]; }
    }
    def Xform "Hook" {}
}"#;

const PAINTED: &str = r#"
def Material "Red" {}; def Material "Blue" {}
def Xform "Set" (apiSchemas = ["CollectionAPI:toys"]) {
    rel collection:toys:includes = </Set/Toys>
    rel material:binding:collection:toys = [</Set.collection:toys>, </Blue>]
    def Xform "Toys" { def Xform "Box" { def Cube "Lid" {};};}
}
def Xform "Wall" { rel material:binding = </Red>; def Cube "Brick" {};}"#;

/// Returns what the sync says of the world's latest edits.
fn notes(s: &mut Session) -> String {
    causes(&s.sync.sync_world_to_stage(&s.world).unwrap().report).concat()
}

fn put(s: &mut Session, path: &str, parent: Option<&str>) -> String {
    let (entity, parent) = (s.at(path), parent.map(|it| s.at(it)));
    reparent(&mut s.world, entity, parent, Keep::Local).unwrap();
    notes(s)
}

fn material((world, read): &(World, ImportedStage), path: &str) -> Option<String> {
    read.path(material_of(world, read.entity(path).unwrap())?)
}

#[test]
fn a_moved_skin_or_skeleton_keeps_the_bindings_that_it_inherited() {
    for (moved, hat) in
        [("/Rig/Parts/Hat", "/Rig/Hook/Hat"), ("/Rig/Parts/Bones", "/Rig/Parts/Hat")]
    {
        let mut s = Session::new(RIG);
        assert_eq!(put(&mut s, moved, Some("/Rig/Hook")), "");
        let (world, read) = s.round_trip();
        assert_near(posed_points(&world, read.entity(hat).unwrap()).unwrap().0[0], [4.0, 2.0, 0.0]);
    }
}

#[test]
fn bindings_that_a_skin_inherits_are_not_listed_as_left_out() {
    assert_eq!(causes(&Session::new(RIG).sync.source().left_out()), [""; 0]);
}

#[test]
fn a_skin_that_leaves_its_skel_root_is_noted_once() {
    let mut s = Session::new(RIG);
    assert_eq!(put(&mut s, "/Rig/Hook", None), "");
    assert!(put(&mut s, "/Rig/Parts", None).contains("SkelRoot"));
    assert_eq!(put(&mut s, "/Rig/Parts", None), "");
}

#[test]
fn geometry_that_leaves_a_collection_keeps_its_material() {
    let mut s = Session::new(PAINTED);
    assert_eq!(put(&mut s, "/Set/Toys/Box", None), "");
    assert_eq!(material(&s.round_trip(), "/Box/Lid").unwrap(), "/Blue");
}

#[test]
fn geometry_in_a_collection_can_be_unbound() {
    let mut s = Session::new(PAINTED);
    let lid = s.at("/Set/Toys/Box/Lid");
    s.world.remove::<MaterialBinding>(lid).unwrap();
    assert_eq!(material(&s.round_trip(), "/Set/Toys/Box/Lid"), None);
}

#[test]
fn an_edit_that_a_collection_may_answer_otherwise_is_noted() {
    let mut s = Session::new(PAINTED);
    let (group, material) = (s.at("/Set/Toys/Box"), s.at("/Red"));
    s.world.insert(group, MaterialBinding { material }).unwrap();
    assert!(notes(&mut s).contains("collection"));
    assert!(put(&mut s, "/Wall", Some("/Set/Toys")).contains("collection"));
}

#[test]
fn a_material_that_only_the_layer_takes_along_is_noted_unless_the_entity_has_it_too() {
    let mut s = Session::new(PAINTED);
    assert!(put(&mut s, "/Wall/Brick", None).contains("inherited"));
    let (alone, mut s) = (s.text(), Session::new(PAINTED));
    let (brick, red) = (s.at("/Wall/Brick"), s.at("/Red"));
    s.world.insert(brick, MaterialBinding { material: red }).unwrap();
    assert_eq!(put(&mut s, "/Wall/Brick", None), "");
    assert_eq!(s.text(), alone);
    assert_eq!(material(&s.round_trip(), "/Brick").unwrap(), "/Red");
}

#[test]
fn a_prim_with_an_empty_binding_moves_with_the_one_above_it() {
    let mut s =
        Session::new(&PAINTED.replace(r#""Brick" {"#, r#""Brick" { rel material:binding;"#));
    put(&mut s, "/Wall/Brick", None);
    assert_eq!(material(&s.round_trip(), "/Brick").unwrap(), "/Red");
}

#[test]
fn a_duplicate_keeps_the_skeleton_that_it_inherits_when_its_original_is_unbound() {
    let mut s = Session::new(RIG);
    let [rig, hat] = ["/Rig", "/Rig/Parts/Hat"].map(|it| s.at(it));
    clone_subtree(&mut s.world, rig).unwrap();
    s.world.remove::<Skin>(hat).unwrap();
    let (world, read) = s.round_trip();
    for (hat, x) in [("/Rig/Parts/Hat", 0.0), ("/Rig_1/Parts/Hat", 4.0)] {
        assert_near(posed_points(&world, read.entity(hat).unwrap()).unwrap().0[0], [x, 2.0, 0.0]);
    }
}

#[test]
fn a_new_prim_or_reference_under_a_collection_is_noted() {
    let mut s = Session::new(PAINTED);
    let (toys, file) = (s.at("/Set/Toys"), s.file("toy.usda"));
    fs::write(&file, layer(r#"def Cube "Toy" {}"#)).unwrap();
    s.world.spawn_with((Parent(toys), Shape::default()));
    assert!(notes(&mut s).contains("collection"));
    let holder = s.world.spawn_with((Parent(toys),));
    let synced = s.sync.add_reference(&mut s.world, holder, file, Some("/Toy")).unwrap();
    assert!(causes(&synced.report).concat().contains("collection"));
}

#[test]
fn a_prototype_that_moves_into_other_units_is_noted() {
    let crowd = r#"def PointInstancer "Crowd" {
        rel prototypes = </Crowd/One>; int[] protoIndices = [0]; def Cube "One" {}; }"#;
    for (unit, is_noted) in [("Unit = 1", false), ("Unit = 0.01", true)] {
        let text = layer(crowd).replace("Unit = 1", unit);
        let mut s = Session::with(&[("root.usda", &text)], Default::default());
        assert_eq!(put(&mut s, "/Crowd/One", None).contains("prototype"), is_noted);
    }
}
