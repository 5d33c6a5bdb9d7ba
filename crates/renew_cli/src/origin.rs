//! `--origin`, for the subcommands that give placements.

use hierarchy::glam::DVec3;
use hierarchy::{World, set_origin, update_globals};
use usd_sync::usd_stage::Escaped;
use usd_sync::{ImportOptions, ImportedStage, Precision};

use crate::load::{Source, finite};
use crate::messages;

#[derive(clap::Args)]
pub(crate) struct Origin {
    /// Keep double precision, and give placements relative to this point of the world, in metres.
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse)]
    origin: Option<DVec3>,
}

impl Origin {
    /// As [`Source::load`], about this origin. Without one, it warns of what single precision loses.
    pub(crate) fn load(
        &self,
        source: &Source,
        adjust: impl FnOnce(&mut ImportOptions),
    ) -> anyhow::Result<(World, ImportedStage)> {
        let (mut world, imported) = source.load(|options| {
            options.precision = self.origin.map_or(Precision::Single, |_| Precision::Double);
            adjust(options);
        })?;
        if self.origin.is_none()
            && let Some((path, metres)) = imported.rounding_loss()
        {
            let (path, loss) = (Escaped(path), metres * 1e3);
            messages::say(format_args!(
                "warning: {path}: single precision moves it by about {loss:.1} mm; \
                 --origin X,Y,Z keeps what is near that point exact"
            ));
        }
        self.place(&mut world);
        Ok((world, imported))
    }

    /// Brings the world's globals up to date, relative to this origin.
    pub(crate) fn place(&self, world: &mut World) {
        set_origin(world, self.origin.unwrap_or_default());
        update_globals(world);
    }
}

fn parse(text: &str) -> Result<DVec3, String> {
    point(text, "expected X,Y,Z")
}

/// Reads three numbers. Any other count is not what was `expected`.
pub(crate) fn point(text: &str, expected: &str) -> Result<DVec3, String> {
    let numbers = text.split(',').map(finite).collect::<Result<Vec<_>, _>>()?;
    Ok(DVec3::from_array(numbers.try_into().map_err(|_| expected)?))
}
