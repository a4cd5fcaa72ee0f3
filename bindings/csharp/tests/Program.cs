// Runs the tests, and holds their assertions.

#nullable enable

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;

namespace Lanewire.Tests
{
    internal static class Program
    {
        internal static void Equal<T>(T expected, T found) =>
            Assert(EqualityComparer<T>.Default.Equals(expected, found), $"expected {expected}, found {found}");

        internal static void Assert(bool condition, string failure = "an assertion failed")
        {
            if (!condition)
            {
                throw new InvalidOperationException(failure);
            }
        }

        internal static T Throws<T>(Action action) where T : Exception
        {
            try
            {
                action();
            }
            catch (T error)
            {
                return error;
            }
            throw new InvalidOperationException($"no {typeof(T).Name} was thrown");
        }

        internal static void Refused(ErrorCode code, Action action) => Equal(code, Throws<LanewireException>(action).Code);

        internal static void Until(Func<bool> condition, Action step)
        {
            for (var time = Stopwatch.StartNew(); !condition(); step())
            {
                Assert(time.Elapsed.TotalSeconds < 30, "the condition did not come true");
            }
        }

        private static int Main(string[] args)
        {
            if (args.Contains("--in-domain"))
            {
                HostTests.PlayInDomain();
                return 0;
            }
            if (args.Contains("--surface"))
            {
                Surface.Lines().ToList().ForEach(Console.WriteLine);
                return 0;
            }
            var tests = args.Contains("--without-library")
                ? new Action[] { HostTests.AMissingLibraryNamesTheFileAndThePlatform }
                : WorldTests.All.Concat(InterestTests.All).Concat(RelationTests.All).Concat(PredictionTests.All)
                    .Concat(SessionTests.All).Concat(PublicTests.All).Concat(BridgeTests.All).Concat(MeshTests.All).Concat(HostTests.All).ToArray();
            var failed = 0;
            foreach (var test in tests)
            {
                try
                {
                    test();
                    Console.WriteLine($"ok     {test.Method.Name}");
                }
                catch (Exception error)
                {
                    failed++;
                    Console.WriteLine($"FAILED {test.Method.Name}: {error}");
                }
            }
            Console.WriteLine($"{tests.Length - failed} passed, {failed} failed");
            return failed == 0 ? 0 : 1;
        }
    }
}
