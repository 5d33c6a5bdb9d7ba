//! `renew draw`, judged by the pixels of small pictures.

use std::fs;
use std::process::Command;

use tiny_skia::Pixmap;

/// A red cube to the left of the origin, a blue one to the right, and a green wall behind both.
const SCENE: &str = r#"
def Cube "Red" {
    color3f[] primvars:displayColor = [(1, 0, 0)]
    double3 xformOp:translate = (-2, 0, 0)
    uniform token[] xformOpOrder = ["xformOp:translate"]
}
def Cube "Blue" {
    color3f[] primvars:displayColor = [(0, 0, 1)]
    token visibility.timeSamples = {0: "inherited", 1: "invisible"}
    double3 xformOp:translate = (2, 0, 0)
    uniform token[] xformOpOrder = ["xformOp:translate"]
}
def Mesh "Wall" {
    point3f[] points = [(-4, -1, -3), (4, -1, -3), (4, 2, -3), (-4, 2, -3)]
    int[] faceVertexCounts = [4]
    int[] faceVertexIndices = [0, 1, 2, 3]
    color3f[] primvars:displayColor = [(0, 1, 0)]
}
def Xform "Rig" {
    double3 xformOp:translate = (0, 0, 10)
    uniform token[] xformOpOrder = ["xformOp:translate"]
    def Camera "Flat" {
        token projection = "orthographic"
        float horizontalAperture = 120
        float verticalAperture = 80
    }
    def Camera "Blind" {
        float2 clippingRange = (5, 1)
    }
}
"#;

/// Returns a picture of 48 by 32 pixels, or the messages of a failure.
fn draw(prims: &str, args: &[&str]) -> Result<Pixmap, String> {
    let folder = tempfile::tempdir().unwrap();
    let stage = format!("#usda 1.0\n(metersPerUnit = 1)\n{prims}");
    fs::write(folder.path().join("scene.usda"), stage).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_renew"))
        .current_dir(&folder)
        .args(["draw", "scene.usda", "-o", "out.png", "--size", "48x32"])
        .args(args)
        .output()
        .unwrap();
    let picture = Pixmap::load_png(folder.path().join("out.png"));
    assert_eq!(picture.is_ok(), output.status.success());
    picture.map_err(|_| String::from_utf8(output.stderr).unwrap())
}

/// Returns a row as letters: the primary that each pixel is, or `.` if it is none.
fn row(picture: &Pixmap, y: u32) -> String {
    let letter = |x| {
        let pixel = picture.pixel(x, y).unwrap();
        match [pixel.red(), pixel.green(), pixel.blue()].map(|channel| channel > 80) {
            [true, false, false] => 'r',
            [false, true, false] => 'g',
            [false, false, true] => 'b',
            _ => '.',
        }
    };
    (0..picture.width()).map(letter).collect()
}

#[test]
fn camera_shows_each_surface_where_it_is_and_the_nearest_in_front() {
    // Four pixels to the metre.
    let picture = draw(SCENE, &["--camera", "/Rig/Flat"]).unwrap();
    assert_eq!(row(&picture, 7), "................................................");
    assert_eq!(row(&picture, 8), "........gggggggggggggggggggggggggggggggg........");
    assert_eq!(row(&picture, 16), "........ggggrrrrrrrrggggggggbbbbbbbbgggg........");
    assert_eq!(row(&picture, 20), "................................................");
}

#[test]
fn hidden_prim_is_not_drawn() {
    let picture = draw(SCENE, &["--camera", "Flat", "--time", "1"]).unwrap();
    assert_eq!(row(&picture, 16), "........ggggrrrrrrrrgggggggggggggggggggg........");
}

#[test]
fn automatic_view_holds_the_whole_scene_at_any_scale() {
    for scale in ["1e-6", "1", "1e9"] {
        let scaled = format!(
            "def Xform \"All\" {{\nfloat3 xformOp:scale = ({scale}, {scale}, {scale})\n\
             uniform token[] xformOpOrder = [\"xformOp:scale\"]\n{SCENE}}}"
        );
        let picture = draw(&scaled, &[]).unwrap();
        let rows: Vec<_> = (0..32).map(|y| row(&picture, y)).collect();
        assert!(rows.iter().all(|row| row.starts_with('.') && row.ends_with('.')), "{rows:#?}");
        assert_eq!(rows[0].clone() + &rows[31], ".".repeat(96));
        for letter in ['r', 'g', 'b'] {
            assert!(rows.concat().matches(letter).count() > 50, "{rows:#?}");
        }
    }
}

#[test]
fn hierarchy_shows_nodes_that_have_no_geometry() {
    let prims = "def Xform \"A\" {\ndef Xform \"B\" {\ndouble3 xformOp:translate = (0, 1, 0)\n\
                 uniform token[] xformOpOrder = [\"xformOp:translate\"]\n}\n}";
    let inked_rows = |args| {
        let picture = draw(prims, args).unwrap();
        let rows = picture.pixels().chunks(48);
        rows.filter(|row| row.iter().any(|pixel| pixel.red().saturating_sub(pixel.green()) > 30))
            .count()
    };
    assert_eq!(inked_rows(&[]), 0);
    assert!(inked_rows(&["--hierarchy"]) > 20);
}

#[test]
fn malformed_mesh_draws_the_faces_that_are_whole() {
    let mesh = r#"def Mesh "M" {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (nan, 0, 0), (0, inf, 0)]
        int[] faceVertexCounts = [3, 3, 3, 3, 3]
        int[] faceVertexIndices = [0, 1, 2, 0, 1, 3, 0, 1, 4, 0, 0, 0, 0, 1, 2]
        color3f[] primvars:displayColor = [(1, 0, 0)]
    }"#;
    assert!(row(&draw(mesh, &[]).unwrap(), 16).contains("rrrr"));
}

#[test]
fn unusable_camera_is_named_and_nothing_is_written() {
    for (prims, camera, words) in [
        (SCENE, "Side", "no camera is called Side"),
        (SCENE, "/Red", "camera: /Rig/Flat"),
        (SCENE, "Blind", "/Rig/Blind sees nothing"),
        ("", "Flat", "scene.usda: it has no camera"),
    ] {
        let messages = draw(prims, &["--camera", camera]).unwrap_err();
        assert!(messages.contains(words), "{messages}");
    }
}

#[test]
fn concave_face_leaves_its_notch_empty_from_whichever_corner_it_starts() {
    for start in 0..8 {
        let corners = Vec::from_iter((start..start + 8).map(|corner| corner % 8));
        let prims = format!(
            r#"def Mesh "U" {{
                point3f[] points = [(-3, -2, 0), (3, -2, 0), (3, 2, 0), (1, 2, 0),
                                    (1, -1, 0), (-1, -1, 0), (-1, 2, 0), (-3, 2, 0)]
                int[] faceVertexCounts = [8]
                int[] faceVertexIndices = {corners:?}
                color3f[] primvars:displayColor = [(1, 0, 0)]
            }}
            {}"#,
            &SCENE[SCENE.find("def Xform \"Rig\"").unwrap()..]
        );
        let picture = draw(&prims, &["--camera", "Flat"]).unwrap();
        for y in 8..20 {
            assert_eq!(row(&picture, y), "............rrrrrrrr........rrrrrrrr............");
        }
        assert_eq!(row(&picture, 21), "............rrrrrrrrrrrrrrrrrrrrrrrr............");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn mesh_or_picture_that_does_not_fit_the_memory_is_named() {
    // Three million triangles in one fan, which cost little to load.
    let stage = format!(
        "#usda 1.0
        def Mesh 'Hill' {{
            point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
            int[] faceVertexCounts = [3000000]
            int[] faceVertexIndices = [{}]
        }}",
        "0,1,2,".repeat(1_000_000)
    );
    let line = r#"ulimit -d 150000; exec "$0" draw scene.usda -o out.png --size 4096x4096"#;
    for (stage, want) in [
        (&*stage, "error: scene.usda: /Hill: there is not the memory to draw its mesh"),
        ("#usda 1.0\ndef Cube 'A' {}", "error: out.png: there is not the memory to draw it"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("scene.usda"), stage).unwrap();
        let mut shell = Command::new("sh");
        shell.current_dir(&folder).args(["-c", line, env!("CARGO_BIN_EXE_renew")]);
        let messages = String::from_utf8(shell.output().unwrap().stderr).unwrap();
        assert!(messages.starts_with(want), "{messages}");
    }
}

/// A card in front of the cubes, with the image at `FILE` for its colour and its cut-out.
const CARD: &str = r#"
def Cube "Collider" {
    double size = 12
    uniform token purpose = "guide"
}
def Mesh "Card" {
    point3f[] points = [(-6, -1, 2), (6, -1, 2), (6, 1, 2), (-6, 1, 2)]
    int[] faceVertexCounts = [4]
    int[] faceVertexIndices = [0, 1, 2, 3]
    texCoord2f[] primvars:st = [(0, 0), (1, 0), (1, 1), (0, 1)] (interpolation = "vertex")
    rel material:binding = </Print>
}
def Material "Print" {
    token outputs:surface.connect = </Print/Surface.outputs:surface>
    def Shader "Surface" {
        uniform token info:id = "UsdPreviewSurface"
        color3f inputs:diffuseColor = (0, 1, 0)
        color3f inputs:diffuseColor.connect = </Print/Image.outputs:rgb>
        float inputs:opacity.connect = </Print/Image.outputs:a>
        float inputs:opacityThreshold = 0.5
        token outputs:surface
    }
    def Shader "Image" {
        uniform token info:id = "UsdUVTexture"
        asset inputs:file = @FILE@
        token inputs:wrapS = "clamp"
        float3 outputs:rgb
        float outputs:a
    }
}
"#;

#[test]
fn a_texture_colours_and_cuts_out_a_face_and_a_guide_is_not_drawn() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("print.png");
    let scene = SCENE.to_owned() + &CARD.replace("FILE", file.to_str().unwrap());
    let middle = || row(&draw(&scene, &["--camera", "Flat"]).unwrap(), 16);
    // Blue on the left, and clear on the right.
    let mut image = Pixmap::new(96, 1).unwrap();
    image.data_mut()[..4 * 48].copy_from_slice(&[0, 0, 255, 255].repeat(48));
    image.save_png(&file).unwrap();
    assert_eq!(middle(), "b".repeat(24) + "ggggbbbbbbbbgggg........");

    fs::write(&file, "no image").unwrap();
    assert_eq!(middle(), "g".repeat(48));
}
