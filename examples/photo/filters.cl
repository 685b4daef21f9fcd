constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

#define HERE ((int2)(get_global_id(0), get_global_id(1)))

/* A 3x3 Gaussian in four reads: at a pixel's corner, the sampler averages the four around it. */
kernel void blur(read_only image2d_t in, write_only image2d_t out)
{
    float2 corner = convert_float2(HERE);
    float4 sum = 0;

    for (int y = 0; y <= 1; y++)
        for (int x = 0; x <= 1; x++)
            sum += read_imagef(in, smooth, corner + (float2)(x, y));
    write_imagef(out, HERE, sum / 4);
}

static float3 colour_at(read_only image2d_t image, int x, int y)
{
    return read_imagef(image, exact, HERE + (int2)(x, y)).xyz;
}

/* Flattens the brightness to a few levels, and draws ink where the colour changes fast. */
kernel void cartoon(read_only image2d_t in, write_only image2d_t out, float levels, float ink)
{
    float4 pixel = read_imagef(in, exact, HERE);
    float edge = length(colour_at(in, 1, 0) - colour_at(in, -1, 0)) +
                 length(colour_at(in, 0, 1) - colour_at(in, 0, -1));
    float brightness = fmax(dot(pixel.xyz, (float3)(0.3f, 0.59f, 0.11f)), 0.001f);
    float3 flat = pixel.xyz * (floor(brightness * levels) + 0.7f) / (brightness * levels);

    write_imagef(out, HERE, (float4)(flat * (1 - smoothstep(0.5f, 1.5f, edge * ink)), pixel.w));
}
