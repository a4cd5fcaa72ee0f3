//! Hiding the jump that a correction makes in a predicted pose.

use std::time::Duration;

use lanewire::{Pose, Smoother};

use crate::pointers::{Growing, Out, growing, read_sized, slice, write_sized};
use crate::result::{Result, guard, lw_result};
use crate::scene::lw_pose;

/// Spreads a correction over the frames that follow. It changes what is drawn, and never what is simulated. It is the
/// game's own memory: set the first three members, and zero the rest.
///
///     lw_smoother smoother = { .size = sizeof smoother, .half_life_us = 50000, .snap_distance = 4 };
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_smoother {
    /// Set it to `sizeof(lw_smoother)`.
    pub size: usize,
    /// The time in which an error halves.
    pub half_life_us: u64,
    /// An error longer than this is shown at once, as a teleport.
    pub snap_distance: f32,
    /// What is left of earlier corrections. Zero it to drop them, as after a teleport.
    pub offset: lw_pose,
}

growing!(lw_smoother);

unsafe fn pose_at(pose: *const lw_pose, name: &str) -> Result<Pose> {
    Ok(slice(pose, 1, name)?[0].into())
}

/// Runs `action` on the core's smoother in the state of the caller's, and stores the state that it leaves.
unsafe fn resume<R>(smoother: *mut lw_smoother, action: impl FnOnce(&mut Smoother) -> R) -> Result<R> {
    let given = read_sized(smoother, lw_smoother::zeroed())?;
    let mut core = Smoother::new(Duration::from_micros(given.half_life_us), given.snap_distance);
    // A correction from the offset to the origin leaves that offset, and the origin is then drawn at it.
    core.correct(given.offset.into(), Pose::default());
    let result = action(&mut core);
    let offset = core.smooth(Pose::default(), Duration::ZERO).into();
    write_sized(smoother, lw_smoother { offset, ..given })?;
    Ok(result)
}

/// Takes the predicted pose from before and after a replay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_smoother_correct(
    smoother: *mut lw_smoother,
    before: *const lw_pose,
    after: *const lw_pose,
) -> lw_result {
    guard(|| {
        let (before, after) = (pose_at(before, "before")?, pose_at(after, "after")?);
        resume(smoother, |core| core.correct(before, after))
    })
}

/// The pose to draw for the predicted one, `elapsed_us` after the last call. `drawn` may be the same as `predicted`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_smoother_smooth(
    smoother: *mut lw_smoother,
    predicted: *const lw_pose,
    elapsed_us: u64,
    drawn: *mut lw_pose,
) -> lw_result {
    guard(|| {
        let (predicted, drawn) = (pose_at(predicted, "predicted")?, Out::one(drawn, "drawn")?);
        drawn.set(resume(smoother, |core| core.smooth(predicted, Duration::from_micros(elapsed_us)))?.into())
    })
}
