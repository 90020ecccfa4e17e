#pragma once

// Written by cmake/fit_polynomials.py. Coefficients start with the lowest power, and errors are relative.

#include <weft/core/config.hpp>

#include <array>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd::math {

template <class T>
struct Constants;

template <>
struct Constants<float> {
    /// in parts; the first times an exponent is exact
    static constexpr std::array<float, 2> ln2{6.93145752e-01F, 1.42860677e-06F};
    /// likewise
    static constexpr std::array<float, 2> log10_2{3.01025391e-01F, 4.60503907e-06F};
    /// in parts
    static constexpr std::array<float, 2> log2_e{1.44269502e+00F, 1.92596303e-08F};
    /// in parts
    static constexpr std::array<float, 2> log10_e{4.34294492e-01F, -1.01030500e-08F};
    /// in parts
    static constexpr std::array<float, 3> half_pi{1.57079637e+00F, -4.37113883e-08F, -1.71512451e-15F};

    /// e^r = 1 + r + r^2 P(r), within 2^-26.1
    static constexpr std::array<float, 5> exp{4.99999970e-01F, 1.66665420e-01F, 4.16675285e-02F, 8.36669281e-03F,
                                              1.38621568e-03F};
    /// 2^r = 1 + r P(r), within 2^-28.1
    static constexpr std::array<float, 6> exp2{6.93147182e-01F, 2.40226448e-01F, 5.55035919e-02F,
                                               9.61884111e-03F, 1.33911369e-03F, 1.52380060e-04F};
    /// log(1 + f) = f + f^2 P(f), within 2^-27.7
    static constexpr std::array<float, 9> log{-4.99999881e-01F, 3.33333373e-01F,  -2.50016004e-01F,
                                              2.00012371e-01F,  -1.66081786e-01F, 1.41953930e-01F,
                                              -1.32636100e-01F, 1.28275156e-01F,  -7.47935176e-02F};
    /// cbrt(m) = P(m), within 2^-10.0
    static constexpr std::array<float, 6> cbrt{4.20266360e-01F, 1.02579165e+00F,  -7.13890731e-01F,
                                               3.50249022e-01F, -9.16158855e-02F, 9.62599739e-03F};
    /// sin(r) = r + r^3 P(r^2), within 2^-27.8
    static constexpr std::array<float, 3> sin{-1.66666538e-01F, 8.33211467e-03F, -1.95096232e-04F};
    /// cos(r) = 1 + r^2 P(r^2), within 2^-32.9
    static constexpr std::array<float, 4> cos{-5.00000000e-01F, 4.16666456e-02F, -1.38873048e-03F, 2.44314251e-05F};
    /// r cot(r) = 1 + r^2 P(r^2), within 2^-27.3
    static constexpr std::array<float, 4> cot{-3.33333045e-01F, -2.22265385e-02F, -2.09626602e-03F, -2.48215190e-04F};
    /// asin(s) = s + s^3 P(s^2), within 2^-27.6
    static constexpr std::array<float, 5> asin{1.66667521e-01F, 7.49533400e-02F, 4.54645492e-02F, 2.42115986e-02F,
                                               4.21087146e-02F};
    /// atan(t) = t + t^3 P(t^2), within 2^-28.2
    static constexpr std::array<float, 9> atan{-3.33332926e-01F, 1.99983597e-01F,  -1.42622903e-01F,
                                               1.09422199e-01F,  -8.37495103e-02F, 5.74789420e-02F,
                                               -3.07090040e-02F, 1.06667401e-02F,  -1.73897319e-03F};
    /// sinh(x) = x + x^3 P(x^2), within 2^-31.4
    static constexpr std::array<float, 4> sinh{1.66666672e-01F, 8.33331514e-03F, 1.98416659e-04F, 2.78998391e-06F};
    /// h coth(h) = 1 + h^2 P(h^2), within 2^-28.8
    static constexpr std::array<float, 2> coth{3.33332509e-01F, -2.21337527e-02F};
    /// erf(x) = x + x P(x^2), within 2^-29.3
    static constexpr std::array<float, 7> erf_near{1.28379166e-01F, -3.76126260e-01F, 1.12835824e-01F, -2.68536434e-02F,
                                                   5.18796267e-03F, -8.00679321e-04F, 7.84228832e-05F};
    /// erfc(x) = 2^P(x - 1), within 2^-27.2
    static constexpr std::array<float, 7> erf_far{-2.66841674e+00F, -3.80722213e+00F, -1.21639049e+00F,
                                                  -5.97521476e-02F, 1.40499901e-02F,  -2.46325228e-03F,
                                                  2.20851172e-04F};
    /// erfc(x) = e^(-x^2) P((x - 3) / (x + 3)) / (x + 1/2), within 2^-24.6
    static constexpr std::array<float, 10> erfc{6.26504004e-01F,  -6.78105354e-02F, -2.37802360e-02F, 6.48218840e-02F,
                                                -5.96461818e-02F, 3.41618694e-02F,  -1.18456595e-02F, 1.22812204e-03F,
                                                8.69946030e-04F,  -3.13928729e-04F};
    /// tanh(x) = (x + x^3 P(x^2)) / (1 + x^2 Q(x^2)): P
    static constexpr std::array<float, 4> tanh_above{1.34717047e-01F, 3.60451383e-03F, 2.24709620e-05F,
                                                     1.61284959e-08F};
    /// and Q
    static constexpr std::array<float, 4> tanh_below{4.68050361e-01F, 2.62880158e-02F, 3.46644956e-04F,
                                                     8.86665987e-07F};
};

template <>
struct Constants<double> {
    /// in parts; the first times an exponent is exact
    static constexpr std::array<double, 2> ln2{6.9314718056011770e-01, -1.7239444525614835e-13};
    /// likewise
    static constexpr std::array<double, 2> log10_2{3.0102999566406652e-01, -8.5323443170571066e-14};
    /// in parts
    static constexpr std::array<double, 2> log2_e{1.4426950408889634e+00, 2.0355273740931033e-17};
    /// in parts
    static constexpr std::array<double, 2> log10_e{4.3429448190325182e-01, 1.0983196502167651e-17};
    /// in parts
    static constexpr std::array<double, 3> half_pi{1.5707963267948966e+00, 6.1232339957367660e-17,
                                                   -1.4973849048591698e-33};
    /// in parts
    static constexpr std::array<double, 2> third{3.3333333333333331e-01, 1.8503717077085941e-17};
    /// in parts whose products with 20 bits are exact
    static constexpr std::array<double, 4> half_pi_short{1.5707963267341256e+00, 6.0771005063039660e-11,
                                                         2.0222662487111665e-21, 8.4784276603688996e-32};

    /// e^r = 1 + r + r^2 P(r), within 2^-61.5
    static constexpr std::array<double, 11> exp{5.0000000000000000e-01, 1.6666666666666677e-01, 4.1666666666666602e-02,
                                                8.3333333333214434e-03, 1.3888888888928337e-03, 1.9841269886570426e-04,
                                                2.4801587227621047e-05, 2.7557243776384498e-06, 2.7557361780235769e-07,
                                                2.5109185938735996e-08, 2.0886684693563505e-09};
    /// the same, for results that become float, within 2^-37.3
    static constexpr std::array<double, 7> exp_short{
        5.0000000001810385e-01, 1.6666666756104484e-01, 4.1666665549935908e-02, 8.3332885612124319e-03,
        1.3889044839006115e-03, 1.9905196331876054e-04, 2.4770116437998185e-05};
    /// 2^r = 1 + r P(r), within 2^-57.3
    static constexpr std::array<double, 11> exp2{6.9314718055994529e-01, 2.4022650695910133e-01, 5.5504108664822263e-02,
                                                 9.6181291075934979e-03, 1.3333558146380658e-03, 1.5403530457765014e-04,
                                                 1.5252733805508415e-05, 1.3215435001110848e-06, 1.0178086773687693e-07,
                                                 7.0738260463033581e-09, 4.4499554775395611e-10};
    /// atanh(s) = s + s^3 P(s^2), within 2^-59.4
    static constexpr std::array<double, 7> atanh{3.3333333333333681e-01, 1.9999999999702911e-01, 1.4285714371973379e-01,
                                                 1.1111099220192051e-01, 9.0917851193632993e-02, 7.6569589944598268e-02,
                                                 7.3985660527936495e-02};
    /// the same, for results that become float, within 2^-37.6
    static constexpr std::array<double, 4> atanh_short{3.3333332812992844e-01, 2.0000169197887288e-01,
                                                       1.4268573359906717e-01, 1.1792361348346747e-01};
    /// atanh(s) = s + s^3 / 3 + s^5 P(s^2), within 2^-66.2
    static constexpr std::array<double, 7> atanh_tail{
        2.0000000000001186e-01, 1.4285714285026310e-01, 1.1111111263604181e-01, 9.0908919002854083e-02,
        7.6933904489325522e-02, 6.6281581143945847e-02, 6.6003113317886650e-02};
    /// cbrt(m) = P(m), within 2^-10.0
    static constexpr std::array<double, 6> cbrt{4.2026637458551985e-01,  1.0257915402233140e+00,
                                                -7.1389048489255347e-01, 3.5024879583439367e-01,
                                                -9.1615796441387343e-02, 9.6259845327036006e-03};
    /// sin(r) = r + r^3 P(r^2), within 2^-57.8
    static constexpr std::array<double, 6> sin{-1.6666666666666627e-01, 8.3333333333212474e-03,
                                               -1.9841269828923763e-04, 2.7557313395918456e-06,
                                               -2.5050712885000112e-08, 1.5894218712271795e-10};
    /// cos(r) = 1 + r^2 P(r^2), within 2^-63.6
    static constexpr std::array<double, 7> cos{
        -5.0000000000000000e-01, 4.1666666666666581e-02, -1.3888888888871204e-03, 2.4801587287775836e-05,
        -2.7557313884869898e-07, 2.0875662446068251e-09, -1.1356611871495988e-11};
    /// r cot(r) = 1 + r^2 P(r^2), within 2^-57.1
    static constexpr std::array<double, 9> cot{
        -3.3333333333333465e-01, -2.2222222222140237e-02, -2.1164021181743695e-03,
        -2.1164019280979274e-04, -2.1377912394559409e-05, -2.1639936293824837e-06,
        -2.2017269986921652e-07, -2.1004194374971592e-08, -3.1115361879088986e-09};
    /// asin(s) = s + s^3 P(s^2), within 2^-55.8
    static constexpr std::array<double, 12> asin{
        1.6666666666665433e-01, 7.5000000003288297e-02, 4.4642856836047275e-02,  3.0381958797878136e-02,
        2.2371766438304318e-02, 1.7359576505477373e-02, 1.3886506972986382e-02,  1.2160885731621687e-02,
        6.5637395904181240e-03, 1.9431318391744109e-02, -1.6073837903834810e-02, 3.1810453403294824e-02};
    /// atan(t) = t + t^3 P(t^2), within 2^-57.3
    static constexpr std::array<double, 20> atan{
        -3.3333333333333021e-01, 1.9999999999944268e-01, -1.4285714282181675e-01, 1.1111110995908832e-01,
        -9.0909068126656417e-02, 7.6922776778191648e-02, -6.6663868065599874e-02, 5.8804272191223445e-02,
        -5.2530783065543436e-02, 4.7208494315127504e-02, -4.2153678499111211e-02, 3.6565143535169681e-02,
        -2.9783352065939111e-02, 2.1838074673802617e-02, -1.3763346705652345e-02, 7.0999855211284681e-03,
        -2.8355190990207095e-03, 8.1396471795784696e-04, -1.4841831625624026e-04, 1.2851805242397334e-05};
    /// sinh(x) = x + x^3 P(x^2), within 2^-61.5
    static constexpr std::array<double, 7> sinh{1.6666666666666669e-01, 8.3333333333329707e-03, 1.9841269841531245e-04,
                                                2.7557319130352524e-06, 2.5052126861989364e-08, 1.6056999965204122e-10,
                                                7.7659166305966753e-13};
    /// h coth(h) = 1 + h^2 P(h^2), within 2^-59.9
    static constexpr std::array<double, 5> coth{3.3333333333333198e-01, -2.2222222221595388e-02, 2.1164020212528618e-03,
                                                -2.1163388628315255e-04, 2.1186419226988793e-05};
    /// erf(x) = x + x P(x^2), within 2^-56.3
    static constexpr std::array<double, 13> erf_near{
        1.2837916709551259e-01, -3.7612638903183876e-01, 1.1283791670958743e-01, -2.6866170645619539e-02,
        5.2239776290956578e-03, -8.5483271896066241e-04, 1.2055337777810952e-04, -1.4925738504204218e-05,
        1.6463087094833870e-06, -1.6370638290933871e-07, 1.4786548418167036e-08, -1.1830590465705277e-09,
        6.6848308226274920e-11};
    /// erfc(x) = e^(-x^2) P((x - 3) / (x + 3)) / (x + 1/2), within 2^-54.6
    static constexpr std::array<double, 23> erfc{
        6.2650402913486480e-01,  -6.7810553062290599e-02, -2.3781147176722264e-02, 6.4822579351381623e-02,
        -5.9636831707782931e-02, 3.4154013671953101e-02,  -1.1885257456854236e-02, 1.2646959084041524e-03,
        9.4434515277496659e-04,  -3.8991613690397424e-04, -5.2579717107137200e-05, 6.2549663088284815e-05,
        2.4739194763919976e-06,  -1.0050155419742308e-05, -3.6325925957105304e-07, 1.7356573032469833e-06,
        1.7333123239062076e-07,  -3.0698736268942620e-07, -6.4003166032426262e-08, 4.9026322064004955e-08,
        1.5294091651383669e-08,  -5.1708409896868339e-09, -1.7305499009949175e-09};
};

} // namespace simd::math
} // namespace WEFT_ABI
} // namespace weft::detail
