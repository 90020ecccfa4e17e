# Shows Doxygen a header as users see it: without weft::detail, additions to std or the namespaces that name flags.

/^namespace weft::detail/,/^} \/\/ namespace weft::detail/ {
    /^namespace weft::detail.*{$/ s/.*/namespace weft::detail {/p
    /^} \/\/ namespace weft::detail/ p
    # The base of Tensor and View holds public members.
    /^class Strided /,/^protected:/ s/^protected:/};/
    /^class Strided /,/^};/ p
    d
}
/^ *friend detail::Access;/ d
/^template <>$/ {
    N
    /\nstruct std::.*};$/ d
}
s/^inline namespace WEFT_\(ABI\|ISA\) [^{]*/extern "C++" /
s/WEFT_TAGGED //
s/ *WEFT_CORE_SYMBOL([a-z_]*)//
