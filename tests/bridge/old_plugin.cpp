// A plug-in on oneDNN 2, some of whose functions have the names of oneDNN 3's, and other arguments.
#include <cstdint>
#include <cstdio>

extern "C" {

int dnnl_primitive_attr_create(void** attr);
int dnnl_primitive_attr_set_zero_points(void* attr, int arg, std::int64_t count, int mask,
                                        const std::int32_t* values);
int dnnl_primitive_attr_get_zero_points(const void* attr, int arg, std::int64_t* count, int* mask,
                                        const std::int32_t** values);
int dnnl_primitive_attr_destroy(void* attr);

void multiply() {
    constexpr int src = 1;
    const std::int32_t given = 7;
    void* attr = nullptr;
    std::int64_t count = 0;
    int mask = 0;
    const std::int32_t* kept = nullptr;
    if (dnnl_primitive_attr_create(&attr) == 0 &&
        dnnl_primitive_attr_set_zero_points(attr, src, 1, 0, &given) == 0 &&
        dnnl_primitive_attr_get_zero_points(attr, src, &count, &mask, &kept) == 0)
        std::printf("zero point %d\n", *kept);
    std::printf("destroyed %d\n", dnnl_primitive_attr_destroy(attr));
}
}
