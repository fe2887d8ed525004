// The nRF52833's flash controller, and what Renode 1.16 lacks of its processor.
using System;
using System.Linq;
using Antmicro.Renode.Logging;
using Antmicro.Renode.Peripherals.Bus;
using Antmicro.Renode.Peripherals.CPU;
using Antmicro.Renode.Peripherals.Memory;
using Antmicro.Renode.Time;

namespace Antmicro.Renode.Peripherals.Microbit
{
    // Silicon sets the event register on return from an exception, so that the next WFE falls through. Renode does not.
    public class EventRegister : IPeripheral
    {
        public EventRegister(CortexM cpu) { cpu.AddHookAtInterruptEnd(_ => cpu.SetEventFlag(true)); }

        public void Reset() { }
    }

    // Fills RAM as power-on might, which also shows how far the stack has come.
    public class RamPaint : IPeripheral
    {
        public RamPaint(MappedMemory ram) { this.ram = ram; ram.WriteBytes(0, Enumerable.Repeat(Paint, (int)ram.Size).ToArray()); }

        // The longest run of bytes that have never been written.
        public int Untouched
        {
            get
            {
                var run = 0;
                return ram.ReadBytes(0, (int)ram.Size).Max(value => run = value == Paint ? run + 1 : 0);
            }
        }

        public void Reset() { }

        private const byte Paint = 0xa5;
        private readonly MappedMemory ram;
    }

    // Erases pages, stalls the processor as the chip does, and lets a write only clear bits.
    public class Nvmc : IDoubleWordPeripheral, IKnownSize
    {
        public Nvmc(MappedMemory flash, MappedMemory uicr, BaseCPU cpu)
        {
            this.flash = flash;
            this.cpu = cpu;
            Fill(uicr, 0, (int)uicr.Size);
            EraseAll();
        }

        public long Size => 0x1000;
        public bool CacheOn { get; private set; }
        public ulong WholeErases { get; private set; }

        public void Reset() { (mode, sliceMs, CacheOn) = (0, 10, false); }

        public void EraseAll() => Fill(flash, 0, (int)flash.Size);

        public uint ReadDoubleWord(long at)
        {
            // The HAL reads READY after each word that it writes.
            if(at == 0x400 && mode == 1) cpu.SkipTime(TimeInterval.FromMicroseconds(43));
            return at == 0x504 ? mode : 1;
        }

        public void WriteDoubleWord(long at, uint value)
        {
            if(at == 0x504)
            {
                if(mode == 1) Settle();
                if((mode = value) == 1) before = flash.ReadBytes(0, (int)flash.Size);
            }
            else if(at == 0x508 && mode == 2 && value % 4096 == 0)
            {
                Fill(flash, value, 4096);
                WholeErases++;
                cpu.SkipTime(TimeInterval.FromMicroseconds(EraseMicroseconds));
            }
            else if(at == 0x518 && mode == 2 && value % 4096 == 0)
            {
                if((erasedFor[value / 4096] += 1000 * sliceMs) >= EraseMicroseconds)
                {
                    Fill(flash, value, 4096);
                    erasedFor[value / 4096] = 0;
                }
                cpu.SkipTime(TimeInterval.FromMicroseconds(1000 * sliceMs));
            }
            else if(at == 0x51c) sliceMs = value;
            else if(at == 0x540) CacheOn = (value & 1) == 1;
            else this.Log(LogLevel.Error, "Unexpected write of 0x{0:X} to 0x{1:X}", value, at);
        }

        private void Settle()
        {
            var after = flash.ReadBytes(0, before.Length);
            for(var at = 0; at < after.Length; at++)
            {
                if(at % 4096 == 0 && after.AsSpan(at, 4096).SequenceEqual(before.AsSpan(at, 4096))) { at += 4095; continue; }
                if((after[at] & ~before[at]) == 0) continue;
                this.Log(LogLevel.Error, "Write to 0x{0:X}, which was not erased", at);
                flash.WriteByte(at, (byte)(after[at] & before[at]));
            }
        }

        private static void Fill(MappedMemory memory, long at, int count) => memory.WriteBytes(at, Enumerable.Repeat((byte)0xff, count).ToArray());

        private const uint EraseMicroseconds = 87500;
        private readonly uint[] erasedFor = new uint[128];
        private readonly MappedMemory flash;
        private readonly BaseCPU cpu;
        private byte[] before;
        private uint mode, sliceMs;
    }
}
