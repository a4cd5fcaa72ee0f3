// Lists the assembly's public surface, for api/csharp.txt.

#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace Lanewire.Tests
{
    internal static class Surface
    {
        private const BindingFlags Own = BindingFlags.Public | BindingFlags.Instance | BindingFlags.Static | BindingFlags.DeclaredOnly;

        internal static IEnumerable<string> Lines() =>
            typeof(Client).Assembly.GetExportedTypes().SelectMany(type => Members(type).Select(member => $"{type.Namespace}.{Name(type)}: {member}"));

        private static IEnumerable<string> Members(Type type)
        {
            var sort = type.IsEnum ? $"enum of {Name(Enum.GetUnderlyingType(type))}" : type.IsValueType ? "struct" : $"class : {Name(type.BaseType!)}";
            var interfaces = type.IsEnum ? Type.EmptyTypes : type.GetInterfaces();
            var fields = type.GetFields(Own).Where(field => !field.IsSpecialName);
            return new[] { sort }
                .Concat(interfaces.Select(face => $"is {Name(face)}"))
                .Concat(fields.Select(field => $"{Name(field.FieldType)} {field.Name}{(field.IsLiteral ? $" = {field.GetRawConstantValue()}" : "")}"))
                .Concat(type.GetConstructors(Own).Select(constructor => $"new({Parameters(constructor)})"))
                .Concat(type.GetMethods(Own).Where(method => !method.Name.Contains('<')).Select(Method));
        }

        private static string Method(MethodInfo method) =>
            $"{(method.IsStatic ? "static " : "")}{Name(method.ReturnType)} {method.Name}{Arguments(method.GetGenericArguments())}({Parameters(method)})";

        private static string Parameters(MethodBase method) =>
            string.Join(", ", method.GetParameters().Select(it => $"{Name(it.ParameterType)} {it.Name}{(it.IsOptional ? " = .." : "")}"));

        private static string Arguments(Type[] types) => types.Length == 0 ? "" : $"<{string.Join(", ", types.Select(Name))}>";

        private static string Name(Type type) =>
            type.HasElementType ? Name(type.GetElementType()!) + (type.IsArray ? "[]" : "&")
            : (type.IsNested && !type.IsGenericParameter ? type.DeclaringType!.Name + "." : "") + type.Name.Split('`')[0] + Arguments(type.GetGenericArguments());
    }
}
