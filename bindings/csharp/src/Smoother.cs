// Hides the jump that a correction makes in a predicted pose.

using System;
using Lanewire.Interop;

namespace Lanewire
{
    /// <summary>Spreads a correction over the frames that follow. It changes what is drawn, and never what is simulated.</summary>
    public sealed unsafe class Smoother
    {
        private lw_smoother raw;

        /// <summary>A half-life of 50 ms, and no snapping.</summary>
        public Smoother() : this(TimeSpan.FromMilliseconds(50))
        {
        }

        /// <summary>An error halves in each half-life. One longer than <paramref name="snapDistance"/> is shown at once, as a teleport.</summary>
        public Smoother(TimeSpan halfLife, float snapDistance = float.MaxValue)
        {
            Library.Load();
            raw = new lw_smoother { size = (nuint)sizeof(lw_smoother), half_life_us = Units.Microseconds(halfLife), snap_distance = snapDistance };
        }

        /// <summary>Takes the predicted pose from before and after a replay.</summary>
        public void Correct(Pose before, Pose after)
        {
            fixed (lw_smoother* state = &raw)
            {
                Library.Check(Native.lw_smoother_correct(state, (lw_pose*)&before, (lw_pose*)&after));
            }
        }

        /// <summary>Drops what is left of earlier corrections, as after a teleport.</summary>
        public void Reset() => raw.offset = default;

        /// <summary>The pose to draw for the predicted one, <paramref name="elapsed"/> after the last call.</summary>
        public Pose Smooth(Pose predicted, TimeSpan elapsed)
        {
            var drawn = default(Pose);
            fixed (lw_smoother* state = &raw)
            {
                Library.Check(Native.lw_smoother_smooth(state, (lw_pose*)&predicted, Units.Microseconds(elapsed), (lw_pose*)&drawn));
            }
            return drawn;
        }
    }
}
