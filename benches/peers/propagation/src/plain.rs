//! The loop that a user would write with `glam`. It needs parents first, and checks nothing.

use hierarchy::QuatTransform;
use hierarchy::glam::{Affine3A, DMat4, Mat4};
use renew_benches::Placer;

macro_rules! plain_loop {
    ($name:ident, $matrix:ty) => {
        #[derive(Default)]
        pub struct $name(Vec<$matrix>);

        impl Placer for $name {
            fn place(&mut self, parents: &[u32], poses: &[QuatTransform], _: Option<&[u32]>) {
                self.0.resize(poses.len(), <$matrix>::IDENTITY);
                let placed = self.0.as_mut_slice();
                for (node, (&parent, pose)) in parents.iter().zip(poses).enumerate() {
                    let QuatTransform { translation, rotation, scale } = *pose;
                    let own =
                        <$matrix>::from_scale_rotation_translation(scale, rotation, translation);
                    placed[node] = placed.get(parent as usize).map_or(own, |parent| *parent * own);
                }
            }

            fn matrix(&self, node: usize) -> DMat4 {
                Mat4::from(self.0[node]).as_dmat4()
            }
        }
    };
}

plain_loop!(Mat4Loop, Mat4);
plain_loop!(AffineLoop, Affine3A);
