kernel void churn(global uint *out)
{
    uint value = get_global_id(0);

    for (int round = 0; round < 200; round++)
        value = (value ^ value >> 15) * 0x2c1b3c6d + round;
    out[get_global_id(0) % 1024] = value;
}
