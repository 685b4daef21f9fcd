/* SPDX-License-Identifier: MIT */
// Buffers and the three kinds of USM, through SYCL. Each result is compared with the host's.

#include <cmath>
#include <cstdio>
#include <numeric>
#include <sycl/sycl.hpp>
#include <vector>

static int failures;

static void verdict(const char *name, bool right)
{
    std::printf("%s: %s\n", name, right ? "right" : "wrong");
    std::fflush(stdout);
    failures += !right;
}

// A tiled matrix product: buffers, accessors, local memory and barriers.
static void buffers(sycl::queue &queue)
{
    constexpr size_t n = 64, tile = 8;
    std::vector<float> a(n * n), b(n * n), c(n * n), expected(n * n);

    for (size_t i = 0; i < n * n; i++) {
        a[i] = float(i % 13) - 6;
        b[i] = float(i % 7) - 2;
    }
    for (size_t i = 0; i < n * n; i++)
        for (size_t k = 0; k < n; k++)
            expected[i] += a[i / n * n + k] * b[k * n + i % n];
    {
        sycl::range<2> shape(n, n), group(tile, tile);
        sycl::buffer left(a.data(), shape), right(b.data(), shape), product(c.data(), shape);

        queue.submit([&](sycl::handler &handler) {
            sycl::accessor x(left, handler, sycl::read_only), y(right, handler, sycl::read_only);
            sycl::accessor z(product, handler, sycl::write_only, sycl::no_init);
            sycl::local_accessor<float, 2> xs(group, handler), ys(group, handler);

            handler.parallel_for<class tiled_product>(
                sycl::nd_range(shape, group), [=](sycl::nd_item<2> item) {
                    size_t row = item.get_local_id(0), column = item.get_local_id(1);
                    float sum = 0;

                    for (size_t start = 0; start < n; start += tile) {
                        xs[row][column] = x[item.get_global_id(0)][start + column];
                        ys[row][column] = y[start + row][item.get_global_id(1)];
                        sycl::group_barrier(item.get_group());
                        for (size_t k = 0; k < tile; k++)
                            sum += xs[row][k] * ys[k][column];
                        sycl::group_barrier(item.get_group());
                    }
                    z[item.get_global_id()] = sum;
                });
        });
    }
    verdict("buffers", c == expected);
}

// Copies and a fill ordered by events, and a pointer into the middle of an allocation.
static void device_memory(sycl::queue &queue)
{
    constexpr size_t n = 10007, skip = 3;
    std::vector<float> in(n), out(n);
    float *x = sycl::malloc_device<float>(n, queue), *y = sycl::malloc_device<float>(n, queue);
    bool right = true;

    std::iota(in.begin(), in.end(), 0.0f);
    sycl::event copied = queue.memcpy(x, in.data(), n * sizeof(float)),
                filled = queue.fill(y, 2.0f, n);
    sycl::event ran = queue.parallel_for<class wave>(
        n - skip, {copied, filled},
        [x, tail = y + skip](sycl::id<1> i) { tail[i] += sycl::sin(x[i] / 1024); });
    queue.memcpy(out.data(), y, n * sizeof(float), ran).wait_and_throw();
    for (size_t i = 0; i < n; i++)
        right &= std::fabs(out[i] - 2 - (i < skip ? 0 : std::sin(in[i - skip] / 1024))) < 1e-4f;
    verdict("device memory", right);
    sycl::free(x, queue);
    sycl::free(y, queue);
}

// The host reads and writes these in place, between kernels.
static void shared_and_host_memory(sycl::queue &queue)
{
    constexpr int n = 5000;
    int *values = sycl::malloc_host<int>(n, queue), *sum = sycl::malloc_shared<int>(1, queue);
    bool right = true;

    for (int round = 1; round <= 2; round++) {
        std::iota(values, values + n, round);
        *sum = round;
        queue
            .parallel_for<class total>(sycl::range(n), sycl::reduction(sum, sycl::plus<>()),
                                       [=](sycl::id<1> i, auto &partial) { partial += values[i]; })
            .wait_and_throw();
        right &= *sum == std::accumulate(values, values + n, round);
    }
    verdict("shared and host memory", right);
    sycl::free(values, queue);
    sycl::free(sum, queue);
}

// The kernel reaches allocations that are not among its arguments.
static void linked_list(sycl::queue &queue)
{
    struct node {
        node *next;
        int value;
    } *head = nullptr;

    for (int value = 1; value <= 8; value++)
        head = new (sycl::malloc_shared<node>(1, queue)) node{head, value};
    queue
        .single_task<class walk>([=] {
            for (node *each = head; each; each = each->next)
                each->value *= each->value;
        })
        .wait_and_throw();

    int sum = 0;
    while (node *each = head) {
        sum += each->value;
        head = each->next;
        sycl::free(each, queue);
    }
    verdict("linked list", sum == 204);
}

int main()
try {
    sycl::queue queue;

    std::printf("device: %s\n", queue.get_device().get_info<sycl::info::device::name>().c_str());
    buffers(queue);
    if (!queue.get_device().has(sycl::aspect::usm_shared_allocations)) {
        std::puts("the device has no USM");
        return 1;
    }
    device_memory(queue);
    shared_and_host_memory(queue);
    linked_list(queue);
    return failures != 0;
} catch (const sycl::exception &error) {
    std::printf("%s\n", error.what());
    return 1;
}
