#define SUN normalize((float3)(-0.6f, 0.8f, -0.5f))

constant float4 balls[] = {{-1.5f, 0.7f, 4.6f, 0.7f}, {0.2f, 1.1f, 5.6f, 1.1f}, {1.45f, 0.5f, 3.9f, 0.5f}};
constant float3 paints[] = {{0.85f, 0.1f, 0.06f}, {0.06f, 0.3f, 0.85f}, {0.95f, 0.65f, 0.05f}};

/* The nearest ball along a ray, or -1. */
static int nearest_ball(float3 from, float3 along, float *range)
{
    int found = -1;

    for (int i = 0; i < 3; i++) {
        float3 to = balls[i].xyz - from;
        float middle = dot(to, along), square = balls[i].w * balls[i].w - dot(to, to) + middle * middle;

        if (square > 0 && middle > 0 && middle - sqrt(square) < *range) {
            *range = middle - sqrt(square);
            found = i;
        }
    }
    return found;
}

static float3 trace(float3 from, float3 along)
{
    float3 light = 0, haze = {0.9f, 0.8f, 0.7f};
    float share = 1;

    for (int bounce = 0; bounce < 3; bounce++) {
        float range = along.y < 0 ? -from.y / along.y : INFINITY, far = INFINITY;
        int ball = nearest_ball(from, along, &range);

        if (isinf(range))
            return light + share * mix(haze, (float3)(0.15f, 0.4f, 0.85f), sqrt(fmax(along.y, 0)));
        from += along * range;
        float3 normal = ball < 0 ? (float3)(0, 1, 0) : normalize(from - balls[ball].xyz);
        bool dark_tile = (int)(floor(from.x) + floor(from.z)) & 1;
        float3 paint = ball >= 0 ? paints[ball] : dark_tile ? (float3)(0.2f, 0.4f, 0.25f) : 0.8f;
        float sun = nearest_ball(from, SUN, &far) < 0 ? fmax(dot(normal, SUN), 0) : 0;

        along -= 2 * dot(along, normal) * normal;
        float3 lit = paint * (0.2f + sun) + sun * pown(fmax(dot(along, SUN), 0), 60);
        light += share * 0.85f * mix(haze, lit, exp(-range * range / 900));
        share *= 0.15f;
    }
    return light;
}

kernel void scene(global uchar4 *picture)
{
    float2 size = {get_global_size(0), get_global_size(1)}, at = {get_global_id(0), get_global_id(1)};
    float3 sum = 0;

    for (int i = 0; i < 4; i++) {
        float2 place = (at + (float2)(i % 2, i / 2) / 2 - size / 2) / size.y;

        sum += trace((float3)(0, 1.4f, 0), normalize((float3)(place.x, -place.y - 0.13f, 1.25f)));
    }
    picture[get_global_id(1) * get_global_size(0) + get_global_id(0)] =
        convert_uchar4_sat_rte((float4)(sqrt(sum / 4), 1) * 255);
}
