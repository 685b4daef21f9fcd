#pragma once
constant uint nested = 300;
